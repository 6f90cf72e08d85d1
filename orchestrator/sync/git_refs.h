/* The two refs that hold records on a Git server, one for each area, and the blobs they reach. */
#pragma once

#include "orchestrator/sync/remote.h"

typedef struct BcGitRefs BcGitRefs;

/* The history is at @ref of the origin of the checkout at @root, and pull requests' at @ref-pulls.
 */
BcGitRefs *bc_git_refs_open(const char *root, const char *ref, GError **error);
void bc_git_refs_free(BcGitRefs *refs);

/* Fetches the newest commit of both refs, and nothing older. */
bool bc_git_refs_update(BcGitRefs *refs, GError **error);

/* Sets @root to the id of the area's root blob as last fetched or pushed, or to NULL if absent. */
bool bc_git_refs_root(BcGitRefs *refs, const char *area, const char **root, GError **error);

/* Fetches, in one round trip, those of the blobs @ids that are not here yet. */
bool bc_git_refs_fetch(BcGitRefs *refs, GPtrArray *ids, GError **error);
GBytes *bc_git_refs_read(BcGitRefs *refs, const char *id, GError **error);

/* Makes a blob part of the next push, and returns its id, interned. */
const char *bc_git_refs_add(BcGitRefs *refs, GBytes *content, GError **error);

/* Pushes the added blobs, with @root as the area's root. It fails if another push came first. */
bool bc_git_refs_push(BcGitRefs *refs, const char *area, const char *root, GError **error);
