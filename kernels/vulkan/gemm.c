#include "workloads/gemm.h"

#include "vulkan/dispatch.h"

enum { TILE = 64, THREADS = 256 };

static void launch_f32(const BcJob *job)
{
    const size_t *dim = job->problem->dim;
    const size_t tiles = bc_div_up(dim[0], TILE) * bc_div_up(dim[1], TILE);
    const BcDispatch dispatch = {
        .shader = &bc_gemm_shader,
        .groups = bc_vulkan_groups(job, tiles, 1),
        .threads = job->threads,
        .buffers = { job->buffer[BC_GEMM_A], job->buffer[BC_GEMM_B], job->buffer[BC_GEMM_C] },
        .arguments = { dim[0], dim[1], bc_pitch(dim[2]) / 4, bc_pitch(dim[1]) },
    };

    bc_vulkan_dispatch(job, &dispatch);
}

const BcKernel bc_gemm_kernels[] = {
    { .workload = "gemm/f32",
      .unsupported = bc_vulkan_too_many_threads,
      .launch = launch_f32,
      .threads = THREADS },
    { 0 },
};
