/*
 * A first launch finds the run at the start of each tile. In the second, a block marks its tile's
 * run ends in a bitmap; a value's run is then the first one plus the marks up to it.
 */
#include "gpu/decode.cuh"

constexpr unsigned THREADS = 128, TILE = 32 * THREADS;

static __global__ void find_first_runs(unsigned *first_runs, unsigned tiles,
                                       const unsigned *__restrict__ ends, unsigned runs)
{
    const unsigned tile = bc_first_item();
    unsigned low = 0, high = runs - 1;

    if (tile > tiles)
        return;
    while (low < high) {
        const unsigned middle = (low + high) / 2;

        if (ends[middle] > tile * TILE)
            high = middle;
        else
            low = middle + 1;
    }
    first_runs[tile] = low;
}

static __global__ void expand_runs(unsigned *__restrict__ out, unsigned count,
                                   const unsigned *__restrict__ first_runs,
                                   const unsigned *__restrict__ ends,
                                   const unsigned *__restrict__ values)
{
    __shared__ unsigned marks[THREADS], marks_through[THREADS];
    const unsigned start = blockIdx.x * TILE, me = threadIdx.x;
    const unsigned first = first_runs[blockIdx.x], last = first_runs[blockIdx.x + 1];

    marks[me] = 0;
    __syncthreads();
    for (unsigned run = first + me; run < last; run += THREADS) {
        const unsigned end = ends[run] - start;

        if (end < TILE)
            atomicOr(&marks[end / 32], 1U << end % 32);
    }
    __syncthreads();

    unsigned total = __popc(marks[me]);
    for (unsigned step = 1; step < THREADS; step *= 2) {
        marks_through[me] = total;
        __syncthreads();
        total += me >= step ? marks_through[me - step] : 0;
        __syncthreads();
    }
    marks_through[me] = total;
    __syncthreads();

#pragma unroll
    for (unsigned i = 0; i < TILE / 4 / THREADS; i++) {
        const unsigned quad = i * THREADS + me, later = marks[quad / 8] >> quad % 8 * 4;
        const unsigned *value = values + first + marks_through[quad / 8];

        bc_store_quad(out, start / 4 + quad, count,
                      make_uint4(*(value - __popc(later >> 1)), *(value - __popc(later >> 2)),
                                 *(value - __popc(later >> 3)), *(value - __popc(later >> 4))));
    }
}

const char *bc_runend_prepare(BcJob *job)
{
    const size_t tiles = bc_div_up(job->problem->dim[0], TILE);

    return bc_job_add_scratch(job, (tiles + 1) * sizeof(unsigned), BC_ON_DEVICE);
}

void bc_runend_launch(const BcJob *job)
{
    const unsigned count = job->problem->dim[0], tiles = bc_div_up(count, TILE);
    const unsigned *ends = bc_buffer<unsigned>(job, BC_RUN_ENDS);
    unsigned *first_runs = (unsigned *)job->scratch[0];

    find_first_runs<<<tiles / THREADS + 1, THREADS, 0, bc_stream(job)>>>(
        first_runs, tiles, ends, job->problem->buffers[BC_RUN_ENDS].count);
    expand_runs<<<tiles, THREADS, 0, bc_stream(job)>>>(bc_buffer<unsigned>(job, 0), count,
                                                       first_runs, ends,
                                                       bc_buffer<unsigned>(job, BC_RUN_VALUES));
}
