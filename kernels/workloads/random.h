/*
 * N random numbers in buffer 0, from Philox4x32-10 (Salmon et al., 2011). Elements 4i to 4i + 3
 * come from the four words that bc_philox_block gives for i.
 *
 *   bits     the words themselves
 *   uniform  bc_uniform(word), in [0, 1)
 *   normal   Box-Muller on each pair of words (a, b): r cos t, then r sin t, where
 *            r = sqrt(-2 ln(1 - bc_uniform(a))) and t = (int32_t)b * pi / 2^31
 */
#pragma once

#include "workloads/workload.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { BC_BITS, BC_UNIFORM, BC_NORMAL };

typedef struct {
    uint32_t counter[4], key[2];
} BcPhilox;

typedef struct {
    uint32_t word[4];
} BcPhiloxBlock;

/* Where every stream starts: a published test vector, whose answer the check demands. */
extern const BcPhilox bc_philox_seed;

static inline BC_ANYWHERE BcPhiloxBlock bc_philox_block(BcPhilox seed, uint32_t index)
{
    uint32_t a = seed.counter[0] + index, b = seed.counter[1];
    uint32_t c = seed.counter[2], d = seed.counter[3];

    for (uint32_t round = 0; round < 10; round++) {
        const uint64_t left = (uint64_t)0xD2511F53U * a, right = (uint64_t)0xCD9E8D57U * c;

        a = (uint32_t)(right >> 32) ^ b ^ (seed.key[0] + round * 0x9E3779B9U);
        b = (uint32_t)right;
        c = (uint32_t)(left >> 32) ^ d ^ (seed.key[1] + round * 0xBB67AE85U);
        d = (uint32_t)left;
    }

    const BcPhiloxBlock block = { { a, b, c, d } };
    return block;
}

static inline BC_ANYWHERE float bc_uniform(uint32_t word)
{
    return (float)(int32_t)(word >> 8) * 0x1p-24F;
}

/* For a library that orders the stream in its own way: judges range, mean and variance. */
bool bc_check_distribution(BcProblem *problem);

#ifdef __cplusplus
}
#endif
