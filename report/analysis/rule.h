/* The gate's rule: a pure function from the values of one run's series to their verdicts. */
#pragma once

#include "store/model.h"

/* The most commits of a baseline that the rule looks at. */
#define BC_BASELINE_COMMITS 64

typedef enum {
    BC_VERDICT_REGRESSED,
    BC_VERDICT_FAILED,
    BC_VERDICT_UNSURE,
    BC_VERDICT_ACCEPTED,
    BC_VERDICT_IMPROVED,
    BC_VERDICT_MISSING,
    BC_VERDICT_SKIPPED,
    BC_VERDICT_NEW,
    BC_VERDICT_UNCHANGED,
} BcVerdict;

typedef struct {
    const double *past; /* one value a commit, oldest first; at least one */
    size_t n_past;
    size_t level_from;  /* past[level_from] on shares the environment of the latest point */
    const double *head; /* one value a process run, oldest first; at least one */
    size_t n_head;
    const BcResult *base_run; /* with its samples, when the past is short; else NULL */
    const BcResult *head_run; /* the latest one, with its samples; may be NULL */
    BcBetter better;          /* lower or higher */
    bool exact;
    double threshold; /* the user's own limit, as a fraction; negative to learn it */
} BcEvidence;

typedef struct {
    BcVerdict verdict; /* regressed, unsure, improved or unchanged */
    double base, head;
    double resolution; /* the smallest slowdown that would have been seen, as a fraction */
    bool stubborn;     /* unsure, though much slower in every run: only the base can tell more */
} BcJudgement;

/* Judges the @n series of one commit together, so that false alarms are limited for the run. */
void bc_judge(const BcEvidence *series, size_t n, BcJudgement *judgements);
