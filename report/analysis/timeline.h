/* A history with what is known about its commits. */
#pragma once

#include "report/analysis/policy.h"
#include "store/history.h"

typedef struct {
    const char *subject; /* NULL when the repository lacks the commit */
    gint64 time;         /* seconds since 1970 */
    bool adjacent;       /* the measured commit before it is its first parent */
} BcStop;

typedef struct {
    BcHistory *history; /* of measured commits alone, with the policy's names and directions */
    GArray *stops;      /* of BcStop: one for each of its commits */
} BcTimeline;

void bc_timeline_free(BcTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcTimeline, bc_timeline_free)

typedef struct {
    guint position; /* of the first commit with the new text */
    const char *fact, *from, *to;
} BcSoftwareChange;

/* Changes of driver, toolkit and reported versions along @series, oldest first. */
GArray *bc_timeline_software(const BcTimeline *timeline, const BcSeries *series);
