/* One cell on one device in one work tree: build it once, then measure it as often as needed. */
#pragma once

#include "orchestrator/cli/app.h"
#include "orchestrator/suite/config.h"

typedef struct BcBench BcBench;

/* Where benches are set up. Only `app` is required. It must outlive them. */
typedef struct {
    BcApp *app;
    const char *folder; /* stands for the configuration's folder: the same one in another tree */
    const char *name;   /* keeps this site's logs apart: "base" */
    char **environment; /* "NAME=value" strings, set before the cell's own `env` */
    const char *device; /* --device */
    char **backends;    /* --backend, one in each string; NULL for all */
    bool built;         /* the programs are there already, as from a bundle */
} BcSite;

/*
 * Returns the benches (owned by the array) of @cell, which must outlive them: one, or for the
 * bundled suite one for each back end. A missing device is no error: see bc_bench_obstacle.
 */
GPtrArray *bc_benches_new(const BcSite *site, const BcCellSpec *cell, GError **error);

/* Suite, variant and testbed. */
const BcCell *bc_bench_cell(const BcBench *bench);

/*
 * Builds, unless that is done or pointless. A failed build is an obstacle; false means that
 * benchctl itself could not go on.
 */
bool bc_bench_build(BcBench *bench, GError **error);

/* Why it cannot be measured (no device, a failed build, nothing to run), or BC_OUTCOME_COMPLETE. */
BcOutcome bc_bench_obstacle(const BcBench *bench);

/* Which benchmarks to measure. All zero means all that the cell has. */
typedef struct {
    const char *filter;  /* a regular expression; a leading - negates it */
    bool pull_request;   /* only the cell's subset for pull requests */
    guint shard, shards; /* 1-based; 0 when not sharded */
    GPtrArray *names;    /* exactly these benchmarks, as results name them (strings) */
    bool quiet;          /* no progress */
    bool preview;        /* print each value as it was read */
} BcSelection;

/*
 * Builds if need be, waits for the card, and runs each program once in a fresh process. Returns
 * one record with its cell, outcome, times, filter, shard and facts, but no commit (see
 * bc_subject_stamp), neither sealed nor stored. A harness that cannot select runs whole, and the
 * other results are dropped. A crash or an obstacle is the record's outcome, and not an error.
 */
BcRecord *bc_bench_measure(BcBench *bench, const BcSelection *selection, GError **error);

/*
 * Keeps other benchctl processes off the card until the bench is freed or released, as over an
 * alternation. Holds within one process do not exclude each other.
 */
bool bc_bench_hold(BcBench *bench, GError **error);
void bc_bench_release(BcBench *bench);
