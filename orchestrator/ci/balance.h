/* Sharing work of known length between jobs, so that the last one ends as early as it can. */
#pragma once

#include <glib.h>

/* Work goes whole to one job, beside other work, or in equal parts to jobs of its own. */
typedef struct {
    guint job;   /* the first of them, from 0 */
    guint parts; /* 1 when it is whole */
} BcShare;

/* Fills in @n @shares, and returns how many of the @jobs they use. Lengths must be above zero. */
guint bc_balance(const double *seconds, guint n, guint jobs, BcShare *shares);
