#include "workloads/gemm.h"

#include "cpu/simd/product.h"

static void keep(const void *context, BcStrip strip)
{
    const BcView *c = context;

    bc_copy_out(bc_part(*c, strip.top, strip.left, strip.rows, bc_pitch(strip.columns)),
                *strip.sums, BC_BLOCK_COLUMNS);
}

void BC_HERE(gemm)(const BcJob *job)
{
    const BcView c = bc_view(job, BC_GEMM_C);

    bc_multiply(job, bc_view(job, BC_GEMM_A), bc_view(job, BC_GEMM_B), keep, &c);
}
