/* LoRA's two kernels. Each does several products in one pass over a wide matrix. */
#pragma once

#include "lora_products.cuh"

#include <algorithm>

/* From Hopper on, a kernel can start loading while the one before it drains. */
#if defined(CUDART_VERSION) && CUDART_VERSION >= 12000
#define BC_EARLY_START
#endif

namespace dense::lora
{

struct Forward {
    Matrix<half> x, a, b, base, target, h, y;
    float scale;
};

enum : unsigned { PROJECT = 1, EXPAND = 2, GATHER = 4, LOSS = 8 };

/*
 * A block takes whole rows: h = scale * x * a^T (PROJECT), then y = base + h * b (EXPAND), less the
 * target (LOSS).
 */
template <typename S, unsigned STEPS>
__global__ void BC_RESIDENT(S::THREADS, S::BLOCKS) by_rows(Forward f)
{
    const int row = blockIdx.x * S::ROWS;
    Wide<S> wide, target;
    Weights<S> weights;

    if constexpr ((STEPS & PROJECT) != 0) {
        Projection<S> codes = {};
        for (int col = S::warp_col(); col < f.x.cols; col += S::COLS) {
            wide.load(f.x, row, col);
            weights.load(f.a, col);
            codes.add(wide, weights);
        }
        codes.total(f.scale, [&](int i, int r, const float *four) {
            f.h.store(row + i, r, pack_four(four));
        });
        __syncthreads();
    }
    if constexpr ((STEPS & EXPAND) != 0) {
        __shared__ Codes<S> codes;
        typename Codes<S>::template Share<half> share;

        share.load(f.h, row);
        codes.publish(share);
        for (int col = S::warp_col(); col < f.y.cols; col += S::COLS) {
            wide.load(f.base, row, col);
            if (STEPS & LOSS)
                target.load(f.target, row, col);
            weights.load(f.b, col);
            weights.transpose_blocks();
            expand(f.y, row, col, codes, weights, [&](float(&sum)[2][8], int i, int j) {
                add_patch(sum, wide.at[i][j], 1);
                if (STEPS & LOSS)
                    add_patch(sum, target.at[i][j], -1);
            });
        }
    }
}

__device__ inline void let_next_kernel_start()
{
#if defined(BC_EARLY_START) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void await_previous_kernel()
{
#if defined(BC_EARLY_START) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Sums land in @projected and @gradient by atomic addition, so both must start at zero. */
template <typename Code> struct Sweep {
    Matrix<half> wide, weights;
    Matrix<Code> codes;
    Matrix<float> projected, gradient;
    Matrix<half> expanded;
    float scale;
};

/*
 * A block takes a strip of columns and every gridDim.y-th run of rows. Its weights and its part of
 * the gradient stay in registers, and it loads the next rows while it works on these. It may
 * start before the previous kernel ends, so that must not write @wide or @weights.
 */
template <typename S, unsigned STEPS, typename Code>
__global__ void BC_RESIDENT(S::THREADS, S::BLOCKS) by_columns(Sweep<Code> s)
{
    const int col = blockIdx.x * S::COLS + S::warp_col(), stride = gridDim.y * S::ROWS;
    Gradient<S> gradient = {};
    Weights<S> weights;
    Wide<S> next_wide = {};
    typename Codes<S>::template Share<Code> next_codes;

    let_next_kernel_start();
    if (STEPS != EXPAND)
        next_wide.load(s.wide, blockIdx.y * S::ROWS, col);
    if (STEPS != GATHER)
        weights.load(s.weights, col);
    await_previous_kernel();
    next_codes.load(s.codes, blockIdx.y * S::ROWS);
    if (STEPS & EXPAND)
        weights.transpose_blocks();

    for (int row = blockIdx.y * S::ROWS, turn = 0; row < s.wide.rows; row += stride, turn ^= 1) {
        __shared__ Codes<S> two_turns[2];
        Codes<S> &codes = two_turns[turn];
        const Wide<S> wide = next_wide;

        if (STEPS != EXPAND)
            next_wide.load(s.wide, row + stride, col);
        codes.publish(next_codes);
        next_codes.load(s.codes, row + stride);

        if constexpr ((STEPS & EXPAND) != 0)
            expand(s.expanded, row, col, codes, weights, [](float(&)[2][8], int, int) {});
        if constexpr ((STEPS & PROJECT) != 0) {
            Projection<S> projected = {};
            projected.add(wide, weights);
            projected.total(s.scale, [&](int i, int r, const float *four) {
                add_atomically(s.projected, row + i, r, four);
            });
        }
        if (STEPS & GATHER)
            gradient.add(codes, wide);
    }
    if (STEPS & GATHER)
        gradient.add_to(s.gradient, col);
}

template <typename S, unsigned STEPS> void launch_by_rows(const BcJob *job, const Forward &f)
{
    by_rows<S, STEPS><<<ceil_div(f.x.rows, S::ROWS), S::THREADS, 0, bc_stream(job)>>>(f);
}

/* No more blocks than can be resident, since each ends by adding its gradient atomically. */
template <typename S, unsigned STEPS, typename Code>
void launch_by_columns(const BcJob *job, const Sweep<Code> &s)
{
    const int strips = ceil_div(s.wide.cols, S::COLS), runs = ceil_div(s.wide.rows, S::ROWS);
    const int runs_each = ceil_div(runs, std::max<int>(1, job->device->units * S::BLOCKS / strips));
    const dim3 grid(strips, ceil_div(runs, runs_each));

#ifdef BC_EARLY_START
    cudaLaunchAttribute early = { cudaLaunchAttributeProgrammaticStreamSerialization };
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = { grid,   dim3(S::THREADS),
                                        0,      bc_stream(job),
                                        &early, job->device->architecture >= 90 };
    cudaLaunchKernelEx(&config, by_columns<S, STEPS, Code>, s);
#else
    by_columns<S, STEPS><<<grid, S::THREADS, 0, bc_stream(job)>>>(s);
#endif
}

} // namespace dense::lora
