/* Each takes an array of BcContest, and returns text to free with g_free. */
#pragma once

#include "report/analysis/tuning.h"
#include "report/render/page.h"

/* The winners as a table, or every configuration as JSON. */
char *bc_render_tuning(const GPtrArray *contests, BcStyle style);

/* The winners as a header for C and C++. */
char *bc_render_tuning_header(const GPtrArray *contests);

/* A heat map of each contest, as SVG. */
char *bc_render_tuning_plot(const GPtrArray *contests);

/* "t=256 b=1024", interned: the candidate's parameters from @first to before @end. */
const char *bc_parameters_text(const BcCandidate *candidate, guint first, guint end);
