/* A scratch block for the nodes of one JSON row. Without it, malloc and free take a quarter of the
 * read. */
#pragma once

#include <stddef.h>

/* Until bc_arena_close, this thread's new cJSON values lie in the block while they fit. */
size_t bc_arena_open(void);
void bc_arena_close(void);

/* Takes back what was made since the call of bc_arena_open that returned @mark. */
void bc_arena_release(size_t mark);
