/* How each card behaves, going by the controls that ran on it. */
#pragma once

#include "store/history.h"

typedef struct {
    const char *testbed, *device, *driver; /* the driver of its last run */
    guint runs, disturbed;
    gint64 last_run; /* microseconds since 1970 */
    double slowdown; /* of its worst control last time, against that card's usual; or NAN */
    bool healthy;
} BcHealth;

/* Returns a BcHealth for each card that @runs (oldest first, disturbed ones too) name. */
GPtrArray *bc_runner_health(const BcHistory *history, GPtrArray *runs);
