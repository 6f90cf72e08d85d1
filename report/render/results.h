/* One commit's results, as `show` and `run` list them. */
#pragma once

#include "report/analysis/policy.h"
#include "report/render/page.h"

/* @records are whole and oldest first; several runs of a series are pooled. */
char *bc_render_results(GPtrArray *records, const BcPolicy *policy, BcStyle style);
