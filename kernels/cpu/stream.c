#include "workloads/stream.h"

#include <string.h>

#include "cpu/cpu.h"

/* Independent sums, enough to hide the latency of adding at any vector width. */
enum { LANES = 64 };

BC_EVERY_WIDTH static void add_scaled(float *restrict out, const float *a, const float *b,
                                      float scale, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = a[i] + scale * b[i];
}

static void launch_map(const BcJob *job)
{
    const int kind = job->problem->workload->kind;
    const float *a = job->buffer[0], *b = job->buffer[1];
    float *out = job->buffer[kind == BC_COPY ? 1 : 2];

#pragma omp parallel for num_threads(bc_cpu_threads(job))
    for (size_t block = 0; block < bc_cpu_blocks(job); block++) {
        const size_t start = bc_cpu_block_start(job, block, job->problem->dim[0]);
        const size_t count = bc_cpu_block_start(job, block + 1, job->problem->dim[0]) - start;

        if (kind == BC_COPY)
            memcpy(out + start, a + start, count * sizeof *a);
        else
            add_scaled(out + start, a + start, b + start, kind == BC_TRIAD ? BC_TRIAD_SCALE : 1,
                       count);
    }
}

static void launch_plain_reduction(const BcJob *job)
{
    const float *values = job->buffer[0];
    float sum = 0;

#pragma omp parallel for reduction(+ : sum)
    for (size_t i = 0; i < job->problem->dim[0]; i++)
        sum += values[i];
    *(float *)job->buffer[1] = sum;
}

BC_EVERY_WIDTH static float add_up(const float *values, size_t count)
{
    float lanes[LANES] = { 0 }, sum = 0;
    size_t i = 0;

    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += values[i + lane];
    for (; i < count; i++)
        sum += values[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

static void launch_tuned_reduction(const BcJob *job)
{
    const float *values = job->buffer[0];
    float sum = 0;

#pragma omp parallel for num_threads(bc_cpu_threads(job)) reduction(+ : sum)
    for (size_t block = 0; block < bc_cpu_blocks(job); block++) {
        const size_t start = bc_cpu_block_start(job, block, job->problem->dim[0]);
        const size_t end = bc_cpu_block_start(job, block + 1, job->problem->dim[0]);

        sum += add_up(values + start, end - start);
    }
    *(float *)job->buffer[1] = sum;
}

static void launch_nothing(const BcJob *job)
{
    uint32_t *out = job->buffer[0];

#pragma omp parallel for
    for (size_t i = 0; i < job->problem->dim[0]; i++)
        out[i] = (uint32_t)i;
}

static const BcSweep sweep = { .threads = { 1, 2, 4, 8, 16, 32, 64 }, .blocks = { 64, 256, 1024 } };

#define TUNABLE .unsupported = bc_cpu_too_many_threads, .sweep = &sweep

const BcKernel bc_stream_kernels[] = {
    { .workload = "copy/f32", .launch = launch_map, TUNABLE },
    { .workload = "vector_add/f32", .launch = launch_map, TUNABLE },
    { .workload = "triad/f32", .launch = launch_map, TUNABLE },
    { .workload = "reduction/f32", .variant = "plain", .launch = launch_plain_reduction },
    { .workload = "reduction/f32", .variant = "tuned", .launch = launch_tuned_reduction, TUNABLE },
    { .workload = "launch/latency", .launch = launch_nothing },
    { 0 },
};
