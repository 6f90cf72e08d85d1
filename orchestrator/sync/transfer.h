/* Moving records between the store and a remote. What to move is the caller's choice. */
#pragma once

#include "orchestrator/sync/sync.h"

/*
 * Stores those of @entries that are new, and notes those that cannot be read. With @origin, it
 * keeps only that origin's short-lived records.
 */
bool bc_transfer_receive(BcSync *sync, GPtrArray *entries, const BcOrigin *origin, GError **error);

/* The scope's stored records that the remote lacks, whole, each with an origin. */
GPtrArray *bc_transfer_unpublished(BcSync *sync, const BcSyncScope *scope, GError **error);
