#include "workloads/gemm.h"

#include "vulkan/product.h"

static void multiply(const BcJob *job, bool cooperative)
{
    const size_t *dim = job->problem->dim;

    bc_vulkan_multiply(job, &(BcProduct){ .type = job->problem->buffers[BC_GEMM_A].type,
                                          .cooperative = cooperative,
                                          .m = dim[0],
                                          .n = dim[1],
                                          .k = dim[2],
                                          .result_pitch = bc_div_up(dim[1], 8),
                                          .a = job->buffer[BC_GEMM_A],
                                          .b = job->buffer[BC_GEMM_B],
                                          .result = job->buffer[BC_GEMM_C] });
}

static void launch_cooperative(const BcJob *job)
{
    multiply(job, true);
}

static void launch_portable(const BcJob *job)
{
    multiply(job, false);
}

const BcKernel bc_gemm_kernels[] = {
    { .workload = "gemm/f32", BC_PORTABLE(bc_vulkan_too_small, launch_portable) },
    { .workload = "gemm/f16", BC_COOPERATIVE(bc_vulkan_lacks_matrices, launch_cooperative) },
    { .workload = "gemm/f16", BC_PORTABLE(bc_vulkan_too_small, launch_portable) },
    { 0 },
};
