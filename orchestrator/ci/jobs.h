/* Turning cells into a pipeline's jobs, and writing those for each forge. */
#pragma once

#include "orchestrator/ci/work.h"

#define BC_BUNDLE_FOLDER ".benchctl/bundle"

typedef struct BcJob {
    char *name;
    guint id;
    const char *command;  /* "build" or "ci" */
    GPtrArray *arguments; /* owned strings */
    char **runner;
    const char *image;
    const cJSON *fields;
    bool optional;
    const struct BcJob *builder; /* whose bundle it runs, or NULL */
    double seconds;              /* going by the past; 0 without one */
} BcJob;

/* Whether past runs can change the jobs. */
bool bc_jobs_need_past(const BcWork *work);

/*
 * Returns the jobs (of BcJob), each builder before those that need it. They all get the @common
 * arguments, and those that measure get @measuring too.
 */
GPtrArray *bc_jobs_plan(const BcWork *work, GPtrArray *past_runs, char *const *common,
                        char *const *measuring);

/* The lists `build`, `required` and `optional`, each fit for a matrix's `include`. */
char *bc_jobs_github(const GPtrArray *jobs);

/* A child pipeline of the required or of the @optional jobs, and a gate with @gate_arguments. */
char *bc_jobs_gitlab(const GPtrArray *jobs, const BcPipeline *pipeline, bool optional,
                     char *const *gate_arguments);
