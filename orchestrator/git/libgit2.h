/* What the files that call libgit2 share. */
#pragma once

#include "orchestrator/git/repo.h"

#include <git2.h>

struct BcRepo {
    git_repository *git;
    const char *root;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_diff, git_diff_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_remote, git_remote_free)

/* Sets @error to "ROOT: cannot DOING: libgit2's reason". Returns false. */
bool bc_repo_fail(const BcRepo *repo, const char *doing, GError **error);
