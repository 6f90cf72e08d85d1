/* The f16 product on the tensor cores of any NVIDIA card since Turing. */
#pragma once

#include "patch.cuh"

#include <cuda_pipeline.h>

namespace dense
{

/* Four warps, two by two, each with PATCHES by PATCHES patches of sums. */
template <int PATCHES_, int STAGES_, int SPEED_> struct MmaShape {
    static constexpr int PATCHES = PATCHES_, THREADS = 4 * LANES, STAGES = STAGES_, SPEED = SPEED_;
    static constexpr int ROWS = 2 * PATCHES * Patch::ROWS, COLS = ROWS, DEPTH = 2 * Patch::COLS;

    /* A lane's 16 bytes follow its neighbour's, so no read has a bank conflict. */
    using Operand = Patch::Row[2][ROWS * 4];
};

/* Copies whole 128-byte lines. The right half's rows swap in pairs, to spread over the banks. */
template <typename S> struct MmaLoader {
    static constexpr int DOWN = S::THREADS / 8, LOADS = S::ROWS / DOWN;

    const half *from[LOADS];

    __device__ MmaLoader(const Matrix<half> &m, int top)
    {
#pragma unroll
        for (int i = 0; i < LOADS; i++)
            from[i] = m.at(min(top + i * DOWN + (int)threadIdx.x / 8, m.rows - 1), 0);
    }

    __device__ void fetch(typename S::Operand &tile, int col, int cols) const
    {
        const int side = threadIdx.x / 4 % 2;
        Patch::Row *to = &tile[side][(threadIdx.x / 8 ^ side) * 4 + threadIdx.x % 4];

        col += threadIdx.x % 8 * 8;
        if (col < cols) {
#pragma unroll
            for (int i = 0; i < LOADS; i++)
                __pipeline_memcpy_async(to + i * DOWN * 4, from[i] + col, sizeof *to);
        } else {
#pragma unroll
            for (int i = 0; i < LOADS; i++)
                to[i * DOWN * 4] = {};
        }
    }

    __device__ static Patch patch(const typename S::Operand &tile, int side, int index)
    {
        const Patch::Row *rows = &tile[side][index * 2 * LANES + (lane_id() ^ side * 4)];
        return { { rows[0], rows[LANES] } };
    }
};

template <typename S, typename Finish>
__global__ void __launch_bounds__(S::THREADS, 2)
    mma_product(Matrix<half> a, Matrix<half> b, Finish finish)
{
    extern __shared__ Patch::Row mma_memory[];
    const auto tiles = reinterpret_cast<typename S::Operand(*)[2]>(mma_memory);
    const Tile tile = tile_at(blockIdx.x, ceil_div(a.rows, S::ROWS), ceil_div(b.rows, S::COLS));
    const MmaLoader<S> loader_a(a, tile.row * S::ROWS), loader_b(b, tile.col * S::COLS);
    const int down = warp_id() / 2 * S::PATCHES, across = warp_id() % 2 * S::PATCHES;
    TensorFragment<2 * S::PATCHES, 4 *S::PATCHES> sums = {
        {}, tile.row * S::ROWS + down * Patch::ROWS, tile.col * S::COLS + across * Patch::ROWS
    };

    const auto fetch = [&](int step) {
        loader_a.fetch(tiles[step % S::STAGES][0], step * S::DEPTH, a.cols);
        loader_b.fetch(tiles[step % S::STAGES][1], step * S::DEPTH, a.cols);
        __pipeline_commit();
    };

    for (int step = 0; step < S::STAGES - 1; step++)
        fetch(step);
    for (int step = 0; step * S::DEPTH < a.cols; step++) {
        __pipeline_wait_prior(S::STAGES - 2);
        __syncthreads();
        fetch(step + S::STAGES - 1);
#pragma unroll
        for (int side = 0; side < 2; side++) {
            Patch right[S::PATCHES];
#pragma unroll
            for (int j = 0; j < S::PATCHES; j++)
                right[j] = loader_b.patch(tiles[step % S::STAGES][1], side, across + j);
#pragma unroll
            for (int i = 0; i < S::PATCHES; i++) {
                const Patch left = loader_a.patch(tiles[step % S::STAGES][0], side, down + i);
#pragma unroll
                for (int j = 0; j < S::PATCHES; j++)
                    contract_columns<TensorCores>(&sums.sum[2 * i][4 * j],
                                                  &sums.sum[2 * i + 1][4 * j], left, right[j]);
            }
        }
    }
    finish(sums);
}

template <typename S, typename Finish>
void launch_mma(Matrix<half> a, Matrix<half> b, Finish finish, cudaStream_t stream)
{
    const int tiles = ceil_div(a.rows, S::ROWS) * ceil_div(b.rows, S::COLS);
    const int bytes = S::STAGES * 2 * sizeof(typename S::Operand);

    cudaFuncSetAttribute(mma_product<S, Finish>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         bytes);
    mma_product<S><<<tiles, S::THREADS, bytes, stream>>>(a, b, finish);
}

} // namespace dense
