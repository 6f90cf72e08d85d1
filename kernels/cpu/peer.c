#include "cpu/cpu.h"

static void launch_copy(const BcJob *job)
{
    job->backend->upload(job->device, job->buffer[1], job->buffer[0],
                         bc_buffer_bytes(&job->problem->buffers[0]));
}

const BcKernel bc_peer_kernels[] = {
    { .workload = "peer/copy", .launch = launch_copy },
    { 0 },
};
