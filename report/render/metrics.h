#pragma once

#include "report/analysis/compare.h"

/* The judged values as OpenMetrics text, for GitLab's metrics report. Free it with g_free. */
char *bc_render_metrics(const BcComparison *comparison);
