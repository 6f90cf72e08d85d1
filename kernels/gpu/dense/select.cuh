/* A block's choice of the k least of many scores. */
#pragma once

#include "matrix.cuh"

namespace dense
{

constexpr int MAX_K = 128, SELECT_THREADS = 2 * MAX_K;

/* Orders as (score, position) does, so no two are equal. */
using Key = unsigned long long;

__device__ inline Key sort_key(float score, int position)
{
    const uint32_t bits = __float_as_uint(score);

    return (Key)(bits >> 31 ? ~bits : bits | 1U << 31) << 32 | position;
}

/* Puts the k least of a short list in order. Each thread counts the keys below its own. */
__device__ inline void sort_least(const Key *list, int count, int k, Key *least)
{
    if ((int)threadIdx.x < count) {
        const Key mine = list[threadIdx.x];
        int place = 0;

        for (int i = 0; i < count; i++)
            place += list[i] < mine;
        if (place < k)
            least[place] = mine;
    }
    __syncthreads();
}

/*
 * Writes to @chosen the positions of the k least of @scores, least first. The k-th least of any
 * list of scores is a bound on them. The first list is the minima of 2k or more interleaved parts,
 * and the next is all that is within its bound: seldom much more than k. If that does not fit, the
 * part that does gives a tighter bound.
 */
__device__ inline void select_least(const float *scores, int count, int k, int *chosen)
{
    __shared__ Key list[SELECT_THREADS], least[MAX_K];
    __shared__ int listed;
    const int me = threadIdx.x;
    const auto each_key = [&](auto visit) {
#pragma unroll 4
        for (int i = me; i < count; i += SELECT_THREADS)
            visit(sort_key(scores[i], i));
    };

    Key mine = ~0ULL;
    each_key([&](Key key) { mine = key < mine ? key : mine; });
    list[me] = mine;
    __syncthreads();

    int parts = SELECT_THREADS;
    for (; parts >= 4 * k && parts > LANES; parts /= 2) {
        if (me < parts / 2 && list[me + parts / 2] < list[me])
            list[me] = list[me + parts / 2];
        __syncthreads();
    }
    sort_least(list, parts, k, least);

    for (int found = INT32_MAX; found > SELECT_THREADS;) {
        const Key bound = least[k - 1];

        if (me == 0)
            listed = 0;
        __syncthreads();
        each_key([&](Key key) {
            const int slot = key <= bound ? atomicAdd(&listed, 1) : SELECT_THREADS;
            if (slot < SELECT_THREADS)
                list[slot] = key;
        });
        __syncthreads();
        found = listed;
        sort_least(list, min(found, SELECT_THREADS), k, least);
    }
    if (me < k)
        chosen[me] = (int)least[me];
    __syncthreads();
}

} // namespace dense
