#include "vulkan/dispatch.h"

const BcKernel bc_transfer_kernels[] = {
    { .workload = "transfer/host-to-device", .launch = bc_vulkan_launch_copy },
    { .workload = "transfer/device-to-host", .launch = bc_vulkan_launch_copy },
    { 0 },
};
