/* Which of a remote's records a verdict needs. bc_sync_pull (sync.h) fetches them. */
#pragma once

#include "store/store.h"

/*
 * Fails if a record that could not be read belongs to @commit, or measured one of the cells of
 * @head (any cell if NULL) at a commit of @line (at any commit if NULL).
 */
bool bc_baseline_check_readable(BcStore *store, const char *commit, GPtrArray *head,
                                GPtrArray *line, GError **error);
