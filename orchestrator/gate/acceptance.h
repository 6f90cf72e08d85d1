/* The files that record intended slowdowns, one each, so that pull requests cannot conflict. */
#pragma once

#include "orchestrator/git/repo.h"
#include "report/analysis/policy.h"

#define BC_ACCEPTED_FOLDER "benchctl-accepted"

/* Its text is interned. Exactly one of the two commits is set. */
typedef struct {
    const char *name; /* of its file */
    BcSelector match;
    double up_to; /* a fraction of the base, whichever way is worse */
    const char *reason;
    const char *commit;     /* for a past step: the commit that made it */
    const char *written_on; /* else it covers this commit, and the one that brings the file */
} BcAcceptance;

/* Parses "15%" as the file's `up_to` would be. */
bool bc_acceptance_parse_bound(const char *text, double *up_to, GError **error);

/* Writes a new file in the work tree, and returns its path. */
char *bc_acceptance_write(BcRepo *repo, const BcAcceptance *acceptance, GError **error);

/* Returns, as BcAcceptance, those in the work tree and any others in @commit. */
GArray *bc_acceptances_load(BcRepo *repo, const char *commit, GError **error);
