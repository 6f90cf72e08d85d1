#include "vulkan/dispatch.h"

const BcKernel bc_peer_kernels[] = {
    { .workload = "peer/copy", .launch = bc_vulkan_launch_copy },
    { 0 },
};
