#include "driver/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { VECTOR = 64, HUGE_PAGE = 2 << 20 };

void *bc_host_allocate(size_t bytes)
{
    void *memory = NULL;

    if (posix_memalign(&memory, bytes < HUGE_PAGE ? VECTOR : HUGE_PAGE, bytes))
        return NULL;
    if (bytes >= HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

/* Three quarters of the machine's memory, or of the container's. */
size_t bc_host_memory(void)
{
    size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE), limit = 0;
    FILE *cgroup = fopen("/sys/fs/cgroup/memory.max", "re");

    if (cgroup && fscanf(cgroup, "%zu", &limit) == 1 && limit < bytes)
        bytes = limit;
    if (cgroup)
        fclose(cgroup);
    return bytes / 4 * 3;
}
