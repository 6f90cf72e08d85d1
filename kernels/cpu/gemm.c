#include "workloads/gemm.h"

#include "cpu/cpu.h"

BC_EVERY_WIDTH static float dot(const float *a, const float *b, size_t count)
{
    float sum = 0;

#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void launch_f32(const BcJob *job)
{
    const size_t m = job->problem->dim[0], n = job->problem->dim[1];
    const size_t k = bc_pitch(job->problem->dim[2]);
    const float *a = job->buffer[BC_GEMM_A], *b = job->buffer[BC_GEMM_B];
    float *c = job->buffer[BC_GEMM_C];

#pragma omp parallel for
    for (size_t row = 0; row < m; row++)
        for (size_t column = 0; column < n; column++)
            c[row * bc_pitch(n) + column] = dot(a + row * k, b + column * k, k);
}

const BcKernel bc_gemm_kernels[] = {
    { .workload = "gemm/f32", .launch = launch_f32 },
    { 0 },
};
