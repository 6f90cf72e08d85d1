/* Pruning the store, and what it remembers of records that it does not hold. Ids are interned. */
#pragma once

#include "store/store.h"

/* Sets @known to whether the record is stored, or was pruned and must not come back. */
bool bc_store_knows(BcStore *store, const char *id, bool *known, GError **error);

/* Counts the samples that thinning the record would drop. */
bool bc_store_count_samples(BcStore *store, const char *id, guint64 *samples, GError **error);

/* Thins and removes the records with these ids, all or none, and then shrinks the file. */
bool bc_store_prune(BcStore *store, GPtrArray *thin, GPtrArray *remove, GError **error);

/* A record on a remote that could not be read. A verdict that needs it must not do without. */
typedef struct {
    const char *id, *remote, *commit, *cell;
    const char *message;
} BcUnreadable;

bool bc_store_note_unreadable(BcStore *store, const BcUnreadable *note, GError **error);
bool bc_store_forget_unreadable(BcStore *store, const char *id, GError **error);

/* Of BcUnreadable: the notes on records that have not been stored or removed since. */
GArray *bc_store_unreadable(BcStore *store, GError **error);

/* Why the last sync could not read its remote; NULL when it could. */
bool bc_store_set_failed_sync(BcStore *store, const char *message, GError **error);
bool bc_store_failed_sync(BcStore *store, const char **message, GError **error);
