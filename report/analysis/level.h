/* Splits a baseline into its present level and the noise around its levels. Amounts are costs. */
#pragma once

#include "report/analysis/rule.h"

/* No series is trusted to repeat more closely than this from commit to commit. */
#define BC_NOISE_FLOOR 0.018

/* A move of this size is seldom luck, and too much to leave in doubt. */
#define BC_LARGE_MOVE 0.15

typedef struct {
    double level;
    size_t n;                           /* commits */
    size_t held;                        /* of them, those since the latest step */
    double strays[BC_BASELINE_COMMITS]; /* each commit's cost less the level of its day */
} BcLevel;

/* The noise that a series of so few @commits may have without having shown it. */
double bc_assumed_noise(size_t commits);

/*
 * Looks at the jump into each of @n costs. It is clean when it leaves more room than noise could
 * between the commits just before it and those just after: @clear then gets that room, and
 * @undone 0. Otherwise @clear gets 0, and @undone the size of the jump.
 */
void bc_sort_jumps(const double *costs, size_t n, double *clear, double *undone);

/* Fits @n costs, oldest first. A step is forced at @restart, unless that is 0. */
void bc_level_fit(BcLevel *fit, const double *costs, size_t n, size_t restart);
