/* What CPU kernels share. A job's threads are OpenMP threads; its blocks are pieces of the work. */
#pragma once

#include <omp.h>

#include "families.h"

/* Compiles a function for each vector width; the loader picks the widest that the CPU has. */
#if defined(__x86_64__) && !defined(__clang__)
#define BC_EVERY_WIDTH __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define BC_EVERY_WIDTH
#endif

static inline int bc_cpu_threads(const BcJob *job)
{
    return job->threads ? (int)job->threads : omp_get_max_threads();
}

static inline size_t bc_cpu_blocks(const BcJob *job)
{
    return job->blocks ? job->blocks : (size_t)bc_cpu_threads(job);
}

/* Where piece @block of @count items starts. Pieces of floats never share a cache line. */
static inline size_t bc_cpu_block_start(const BcJob *job, size_t block, size_t count)
{
    const size_t start = bc_div_up(count, 16) * block / bc_cpu_blocks(job) * 16;

    return start < count ? start : count;
}

static inline const char *bc_cpu_too_many_threads(const BcJob *job)
{
    return job->threads > job->device->units ? "more threads than cores" : NULL;
}
