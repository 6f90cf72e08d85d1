#include "vulkan/dispatch.h"

enum { TILE = 64 };

static void launch(const BcJob *job)
{
    const size_t rows = job->problem->dim[0], columns = job->problem->dim[1];
    const size_t tiles = bc_div_up(rows, TILE) * bc_div_up(columns, TILE);

    bc_vulkan_dispatch(job, &(BcDispatch){ .shader = &bc_transpose_shader,
                                           .groups = bc_vulkan_groups(job, tiles, 1),
                                           .threads = job->threads,
                                           .constants = { TILE },
                                           .buffers = { job->buffer[0], job->buffer[1] },
                                           .arguments = { rows, columns, tiles } });
}

const BcKernel bc_transpose_kernels[] = {
    { .workload = "transpose/f32",
      .unsupported = bc_vulkan_too_small,
      .launch = launch,
      .threads = 512,
      .sweep = &bc_any_groups },
    { 0 },
};
