#include "gpu/stream_cub.cuh"

#ifdef BC_HAVE_CUB
#include <cub/device/device_reduce.cuh>

/* With no @scratch, CUB only sets @bytes. */
static cudaError_t sum(const BcJob *job, void *scratch, size_t &bytes)
{
    return cub::DeviceReduce::Sum(scratch, bytes, bc_buffer<const float>(job, 0),
                                  bc_buffer<float>(job, 1), (int)job->problem->dim[0],
                                  bc_stream(job));
}

const char *bc_cub_sum_prepare(BcJob *job)
{
    size_t bytes = 0;

    BC_GPU_TRY(sum(job, NULL, bytes));
    job->state = (void *)bytes;
    return bc_job_add_scratch(job, bytes, BC_ON_DEVICE);
}

void bc_cub_sum_launch(const BcJob *job)
{
    size_t bytes = (size_t)job->state;

    sum(job, job->scratch[0], bytes);
}
#endif
