#include "store/readers/arena.h"

#include <cJSON.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

static _Thread_local struct {
    max_align_t block[512];
    size_t used;
    bool open;
} arena;

static void *allocate(size_t size)
{
    size_t units = size / sizeof *arena.block + 1;

    if (!arena.open || units > G_N_ELEMENTS(arena.block) - arena.used)
        return malloc(size);
    arena.used += units;
    return &arena.block[arena.used - units];
}

static void release(void *memory)
{
    if ((uintptr_t)memory - (uintptr_t)arena.block >= sizeof arena.block)
        free(memory);
}

/* cJSON's hooks may be set only before any thread uses it. */
__attribute__((constructor)) static void install_hooks(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){ allocate, release });
}

size_t bc_arena_open(void)
{
    arena.open = true;
    return arena.used;
}

void bc_arena_close(void)
{
    arena.open = false;
}

void bc_arena_release(size_t mark)
{
    arena.used = mark;
}
