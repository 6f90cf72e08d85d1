/* C = A B, all row-major. The shape is M x N x K: A is M x K, and B is K x N. */
#include "families.h"

enum { A, B, C };

static const char *describe(BcProblem *problem)
{
    const size_t m = problem->dim[0], n = problem->dim[1], k = problem->dim[2];

    problem->buffers[A] = (BcBuffer){ .role = BC_IN, .type = BC_F32, .count = m * k };
    problem->buffers[B] = (BcBuffer){ .role = BC_IN, .type = BC_F32, .count = k * n };
    problem->buffers[C] = (BcBuffer){ .role = BC_OUT, .type = BC_F32, .count = m * n };
    problem->flops = 2.0 * (double)(m * n * k);
    return NULL;
}

static double product(const BcProblem *problem, const void *context, size_t index)
{
    const size_t n = problem->dim[1], k = problem->dim[2];
    double sum = 0;

    (void)context;
    for (size_t i = 0; i < k; i++)
        sum += bc_input(problem, A, index / n * k + i) * bc_input(problem, B, i * n + index % n);
    return sum;
}

static bool check(BcProblem *problem)
{
    const size_t k = problem->dim[2];

    return bc_check(problem, C,
                    (BcCheck){ .expected = product, .absolute = 2e-7 * (double)k, .cost = k });
}

const BcWorkload bc_gemm_workloads[] = {
    { .name = "gemm/f32",
      .revision = 1,
      .bound = BC_BOUND_F32,
      .gpu_shapes = { "512x512x512", "4096x4096x4096" },
      .cpu_shapes = { "128x128x128", "768x768x768" },
      .describe = describe,
      .check = check },
    { 0 },
};
