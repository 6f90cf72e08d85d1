#include "gpu/gpu.cuh"

static void launch_transfer(const BcJob *job)
{
    (void)BC_GPU(MemcpyAsync)(job->buffer[1], job->buffer[0], job->problem->dim[0],
                              BC_GPU(MemcpyDefault), bc_stream(job));
}

const BcKernel bc_transfer_kernels[] = {
    { .workload = "transfer/host-to-device", .launch = launch_transfer },
    { .workload = "transfer/device-to-host", .launch = launch_transfer },
    {},
};
