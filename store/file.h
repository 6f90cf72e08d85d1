#pragma once

#include "store/error.h"

/* Returns a file's or a pipe's @size bytes and a NUL, unless there are more than @limit. */
char *bc_file_read(const char *path, size_t limit, size_t *size, GError **error);
