/* Change points, found with hindsight. Amounts are costs (stats.h). */
#pragma once

#include "store/model.h"

/* The most points on one side of a step that it is judged and measured by. */
#define BC_STEP_SIDE 40

/* Returns, as guint in rising order, the index of the first of @costs after each step. */
GArray *bc_find_steps(const double *costs, size_t n);

/* The Mann-Whitney z score: positive when @after lies above @before. */
double bc_rank_score(const double *before, size_t n_before, const double *after, size_t n_after);
