/* What a whole series did, with hindsight: its steps, its drift and its noise. */
#pragma once

#include "store/history.h"

typedef enum { BC_CHANGE_STEP, BC_CHANGE_DRIFT } BcChangeKind;

typedef enum {
    BC_CHANGE_OPEN, /* worse, and still so */
    BC_CHANGE_ACCEPTED,
    BC_CHANGE_FIXED, /* worse, but the series came back later */
    BC_CHANGE_IMPROVED,
    BC_CHANGE_NEUTRAL, /* the metric has no direction */
} BcChangeStatus;

extern const char *const bc_change_kind_names[], *const bc_change_status_names[];

typedef struct {
    const BcSeries *series;
    BcChangeKind kind;
    BcChangeStatus status;
    /*
     * Indexes of the series' points. The change came after @from and by @to, so a step has
     * to == from + 1, and any commit after the one and up to the other may have caused it.
     */
    guint from, to;
    double before, after; /* the levels */
    double change;        /* after / before - 1; NAN from zero */
    const char *reason;   /* why it was accepted, interned; or NULL */
} BcChange;

/* The commit of the change's @point, which is its from or its to. */
const char *bc_change_commit(const BcHistory *history, const BcChange *change, guint point);

typedef struct {
    const BcSeries *series;
    GArray *changes; /* of BcChange, oldest first */
    /* Nine in ten recent points lie between these multiples of their level: the noise band. */
    double low, high;
    double noise; /* half the band's width, as a fraction */
} BcTrend;

/* Nothing in the result is accepted yet: see bc_acceptances_mark. It refers to @series. */
BcTrend *bc_trend_new(const BcSeries *series);
void bc_trend_free(BcTrend *trend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcTrend, bc_trend_free)

/* The level at each of the series' points, which follows steps and drift. Free it with g_free. */
double *bc_trend_levels(const BcTrend *trend, const BcSeries *series);
