/*
 * Running the git program, which alone can deepen, filter and use a runner's credentials. It works
 * in a bare repository of our own, so the checkout is never changed.
 */
#pragma once

#include "store/error.h"

typedef struct BcGit BcGit;

/* Makes a temporary bare repository whose remote `origin` is that of the checkout at @root. */
BcGit *bc_git_new(const char *root, GError **error);
void bc_git_free(BcGit *git);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcGit, bc_git_free)

/* Like bc_git_new, but with the new work tree @tree; both stay. */
BcGit *bc_git_new_with_tree(const char *root, const char *tree, GError **error);

const char *bc_git_folder(const BcGit *git);

/* Runs git with @arguments (ended by NULL) and @input (may be NULL). Returns its output. */
char *bc_git_run(BcGit *git, const char *const *arguments, const char *input, GError **error);

/* The same for output that is not text. */
GBytes *bc_git_output(BcGit *git, const char *const *arguments, const char *input, GError **error);

/*
 * The same for a command that talks to the remote. It tries again when the network fails, and with
 * the forge's token when the checkout's credentials are refused. A last refusal is
 * BC_ERROR_READ_ONLY.
 */
char *bc_git_talk(BcGit *git, const char *const *arguments, const char *input, GError **error);

/* Fetches @refspecs, one a line, with extra @options (ended by NULL). */
bool bc_git_fetch(BcGit *git, const char *const *options, const char *refspecs, GError **error);

/* Runs a command that only reads, in the checkout at @root itself. A NUL follows the output. */
GBytes *bc_git_ask_checkout(const char *root, const char *const *arguments, GError **error);

/* Whether git's message in @error matches the regular expression @pattern. */
bool bc_git_said(const GError *error, const char *pattern);

/* What git says when a server without version 2 of the protocol is asked for an id. */
#define BC_GIT_WANTS_A_REF "unadvertised object"

#define BC_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
