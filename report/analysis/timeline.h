/* A history with what is known about its commits. */
#pragma once

#include "report/analysis/policy.h"
#include "report/analysis/trend.h"

typedef struct {
    const char *subject; /* NULL when the repository lacks the commit */
    gint64 time;         /* seconds since 1970 */
    bool adjacent;       /* the measured commit before it is its first parent */
} BcStop;

typedef struct {
    BcHistory *history; /* of measured commits alone, with the policy's names and directions */
    GArray *stops;      /* of BcStop: one for each of its commits */
    GPtrArray *trends;  /* of BcTrend: one for each of its series, once bc_query_trends has run */
} BcTimeline;

static inline const BcStop *bc_timeline_stop(const BcTimeline *timeline, guint position)
{
    return &g_array_index(timeline->stops, BcStop, position);
}

void bc_timeline_free(BcTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcTimeline, bc_timeline_free)

typedef struct {
    guint position; /* of the first commit with the new text */
    const char *fact, *from, *to;
} BcSoftwareChange;

/* Changes of driver, toolkit and reported versions along @series, oldest first. */
GArray *bc_timeline_software(const BcTimeline *timeline, const BcSeries *series);
