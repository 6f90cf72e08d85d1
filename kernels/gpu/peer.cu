#include "gpu/peer.cuh"

static void launch_copy(const BcJob *job)
{
    bc_copy_between(job->buffer[1], job->buffer[0], bc_buffer_bytes(&job->problem->buffers[0]),
                    bc_stream(job));
}

const BcKernel bc_peer_kernels[] = {
    { .workload = "peer/copy", .prepare = bc_connect_devices, .launch = launch_copy },
    {},
};
