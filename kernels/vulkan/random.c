#include "workloads/random.h"

#include <string.h>

#include "vulkan/context.h"

enum { NVIDIA = 0x10DE };

static void draw(const BcJob *job, bool trust_sine)
{
    const size_t blocks = bc_div_up(job->problem->dim[0], 4);
    BcDispatch dispatch = {
        .shader = &bc_philox_shader,
        .groups = bc_vulkan_groups(job, blocks, job->threads),
        .threads = job->threads,
        .constants = { job->problem->workload->kind, trust_sine },
        .buffers = { job->buffer[0] },
        .arguments = { [sizeof(BcPhilox) / sizeof(uint32_t)] = blocks },
    };

    memcpy(dispatch.arguments, &bc_philox_seed, sizeof bc_philox_seed);
    bc_vulkan_dispatch(job, &dispatch);
}

static void launch(const BcJob *job)
{
    draw(job, false);
}

static void launch_with_sine(const BcJob *job)
{
    draw(job, true);
}

static const char *has_rough_sine(const BcJob *job)
{
    const BcVulkan *vk = job->device->state;

    return vk->properties.vendorID == NVIDIA ? bc_vulkan_too_small(job)
                                             : "the device's sine is not known to be precise";
}

#define TUNABLE .threads = 256, .blocks = 16384, .sweep = &bc_any_groups
#define DRAW .unsupported = bc_vulkan_too_small, .launch = launch, TUNABLE

const BcKernel bc_random_kernels[] = {
    { .workload = "philox/bits", DRAW },
    { .workload = "philox/uniform", DRAW },
    { .workload = "philox/normal",
      .path = "hardware sine",
      .unsupported = has_rough_sine,
      .launch = launch_with_sine,
      TUNABLE },
    { .workload = "philox/normal", .path = "portable", DRAW },
    { 0 },
};
