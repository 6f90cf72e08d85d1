/* CUB's sum. It has a file of its own because CUB is slow to compile. */
#pragma once

#include "gpu/gpu.cuh"

#if !defined(__HIPCC__) && __has_include(<cub/version.cuh>)
#define BC_HAVE_CUB
const char *bc_cub_sum_prepare(BcJob *job);
void bc_cub_sum_launch(const BcJob *job);
#endif
