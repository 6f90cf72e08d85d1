/* Keeping a side's programs to its own tree, install folders and caches. */
#pragma once

#include "orchestrator/suite/bench.h"

typedef struct {
    const char *root; /* the user's tree */
    const char *home; /* the side's folder */
    const char *tree; /* its copy of the root, inside that */
} BcPlaces;

/* "NAME=value" strings for the side's children, given the cell's @build (may be NULL). */
char **bc_isolated_environment(const BcPlaces *places, const char *build);

/* @text with the side's tree in place of the user's, except for a virtual environment; interned. */
const char *bc_isolated_text(const BcPlaces *places, const char *text);

/* See bc_side_check. */
bool bc_check_isolation(const BcPlaces *places, const BcBench *bench, bool has_run, GError **error);
