#include "cpu/cpu.h"

static const char *has_one_memory(const BcJob *job)
{
    (void)job;
    return "a CPU has no memory but the host's";
}

const BcKernel bc_transfer_kernels[] = {
    { .workload = "transfer/host-to-device", .unsupported = has_one_memory },
    { .workload = "transfer/device-to-host", .unsupported = has_one_memory },
    { 0 },
};
