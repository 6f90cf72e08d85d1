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
        Projection<S::DOWN, S::RANKS> codes = {};
        for (int col = S::warp_col(); col < f.x.cols; col += S::COLS) {
            wide.load(f.x, row, col);
            weights.load(f.a, 0, col);
            project<S>(codes, wide, weights);
        }
        codes.template total<S::WARPS>(f.scale, [&](int i, int r, const float *four) {
            f.h.store(row + i, r,
                      Vector<Pair, 2>{ { pack(four[0], four[1]), pack(four[2], four[3]) } });
        });
        __syncthreads();
    }
    if constexpr ((STEPS & EXPAND) != 0) {
        Codes<S> codes;
        codes.load(f.h, row);
        for (int col = S::warp_col(); col < f.y.cols; col += S::COLS) {
            wide.load(f.base, row, col);
            if (STEPS & LOSS)
                target.load(f.target, row, col);
            weights.load(f.b, 0, col);
            weights.template transpose_blocks<typename S::Unit>();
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
    float gradient[S::RANKS][S::ACROSS][2][8] = {};
    Weights<S> weights;
    Wide<S> next_wide;
    Codes<S> next_codes;

    let_next_kernel_start();
    next_wide.load(s.wide, blockIdx.y * S::ROWS, col);
    if (STEPS != GATHER)
        weights.load(s.weights, 0, col);
    await_previous_kernel();
    next_codes.load(s.codes, blockIdx.y * S::ROWS);
    if (STEPS & EXPAND)
        weights.template transpose_blocks<typename S::Unit>();

    for (int row = blockIdx.y * S::ROWS; row < s.wide.rows; row += stride) {
        Wide<S> wide = next_wide;
        const Codes<S> codes = next_codes;
        next_wide.load(s.wide, row + stride, col);
        next_codes.load(s.codes, row + stride);

        if constexpr ((STEPS & EXPAND) != 0)
            expand(s.expanded, row, col, codes, weights, [](float(&)[2][8], int, int) {});
        if constexpr ((STEPS & PROJECT) != 0) {
            Projection<S::DOWN, S::RANKS> projected = {};
            project<S>(projected, wide, weights);
            projected.template total<S::WARPS>(s.scale, [&](int i, int r, const float *four) {
                add_atomically(s.projected, row + i, r, four);
            });
        }
        if constexpr ((STEPS & GATHER) != 0) {
            wide.template transpose_blocks<typename S::Unit>();
#pragma unroll
            for (int i = 0; i < S::DOWN * S::RANKS; i++) {
                const Square left =
                    transposed<typename S::Unit>(codes.at[i / S::RANKS][i % S::RANKS]);
#pragma unroll
                for (int j = 0; j < S::ACROSS; j++)
                    contract_rows<typename S::Unit>(gradient[i % S::RANKS][j], left,
                                                    wide.at[i / S::RANKS][j]);
            }
        }
    }
    if constexpr ((STEPS & GATHER) != 0) {
#pragma unroll
        for (int r = 0; r < S::RANKS; r++)
#pragma unroll
            for (int j = 0; j < S::ACROSS; j++)
                add_patch_atomically(s.gradient, r * 16, col + j * Patch::COLS, gradient[r][j]);
    }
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
