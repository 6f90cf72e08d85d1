/* What CUDA and HIP kernels share. Device code must not assume that a warp has 32 lanes. */
#pragma once

#include <benchctl/gpu.h>

#include "families.h"

static inline BcStream bc_stream(const BcJob *job)
{
    return (BcStream)job->stream;
}

template <typename T> static inline T *bc_buffer(const BcJob *job, unsigned index)
{
    return (T *)job->buffer[index];
}

/* Blocks for @items at @per_block each, or fewer if the job sets a limit. */
static inline unsigned bc_grid(const BcJob *job, size_t items, size_t per_block)
{
    const size_t needed = items ? bc_div_up(items, per_block) : 1;

    return job->blocks && job->blocks < needed ? job->blocks : needed;
}

/* A thread's first item, and the distance to its next, in a grid that may be too small. */
static __device__ inline unsigned bc_first_item()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ inline unsigned bc_item_stride()
{
    return gridDim.x * blockDim.x;
}

/* Stores the @quad-th four elements of an array of @count, or as many of them as it has. */
template <typename T, typename Four>
static __device__ inline void bc_store_quad(T *array, unsigned quad, unsigned count, Four four)
{
    const unsigned first = 4 * quad;

    if (first + 3 < count) {
        ((Four *)array)[quad] = four;
        return;
    }
    if (first < count)
        array[first] = four.x;
    if (first + 1 < count)
        array[first + 1] = four.y;
    if (first + 2 < count)
        array[first + 2] = four.z;
}

template <typename T> static __device__ inline T bc_shuffle_xor(T value, int mask)
{
#ifdef __HIPCC__
    return __shfl_xor(value, mask);
#else
    return __shfl_xor_sync(~0U, value, mask);
#endif
}

/* Every lane gets the sum. */
template <typename T> static __device__ inline T bc_warp_sum(T value)
{
    for (int mask = warpSize / 2; mask; mask /= 2)
        value += bc_shuffle_xor(value, mask);
    return value;
}

/* For kernels that stride over their items, and so run on any grid. */
extern const BcSweep bc_any_grid;
