/* What the gate would have said along a history, beside what came after. */
#pragma once

#include "report/analysis/compare.h"

/* In rising order of evidence that the slowdown was real. */
typedef enum { BC_SEQUEL_GONE, BC_SEQUEL_UNKNOWN, BC_SEQUEL_LASTED } BcSequel;

extern const char *const bc_sequel_names[];

typedef struct {
    const BcSeries *series;
    guint position; /* of the commit */
    double change;
    BcSequel sequel; /* whether the next commits were as slow */
} BcAlarm;

typedef struct {
    const BcSeries *series;
    GArray *resolutions; /* of double: one for each commit that had one */
    guint alarms;
} BcReplayed;

typedef struct {
    const BcHistory *history;
    guint judged;                       /* commits */
    guint failed[BC_SEQUEL_LASTED + 1]; /* of them, by the strongest sequel of their alarms */
    GArray *alarms;                     /* of BcAlarm, in the order added */
    GPtrArray *series;                  /* of BcReplayed */
    GHashTable *index;                  /* private: finds one of those by its series */
} BcBacktest;

BcBacktest *bc_backtest_new(const BcHistory *history);
void bc_backtest_free(BcBacktest *backtest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcBacktest, bc_backtest_free)

/* Counts the verdict on the commit at @position. Rows of series outside the history are ignored. */
void bc_backtest_add(BcBacktest *backtest, guint position, const BcComparison *comparison);

/* The median of the series' resolutions, or NAN. */
double bc_replayed_resolution(const BcReplayed *replayed);
