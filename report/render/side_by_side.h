/* One commit's results with a column for each testbed, variant or suite, and their ratios. */
#pragma once

#include "report/analysis/side_by_side.h"
#include "report/render/page.h"

/* @metric is a pattern. Without it, people get each benchmark's gated metric, and programs all. */
char *bc_render_side_by_side(const BcSideBySide *table, const char *metric, BcStyle style);
