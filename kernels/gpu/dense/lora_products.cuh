/*
 * LoRA's three kinds of product. Each pairs one wide matrix [tokens, features], which is all the
 * traffic that matters, with thin ones: weights [rank, features] and codes [tokens, rank].
 *
 *   project   codes = wide * weights^T
 *   expand    wide = codes * weights
 *   gather    gradient = codes^T * wide
 *
 * RANKS is the rank in units of 16, rounded up.
 */
#pragma once

#include "patch.cuh"

namespace dense::lora
{

__device__ inline Pair load_pair(const Matrix<half> &m, int row, int col)
{
    return m.load<Pair>(row, col);
}

__device__ inline Pair load_pair(const Matrix<float> &m, int row, int col)
{
    const auto pair = m.load<Vector<float, 2>>(row, col);
    return pack(pair.v[0], pair.v[1]);
}

template <typename T> __device__ inline Square load_square(const Matrix<T> &m, int row, int col)
{
    col += lane_id() % 4 * 2;
    const int upper = row + Patch::row(0), lower = row + Patch::row(1);
    return { { load_pair(m, upper, col), load_pair(m, upper, col + 8) },
             { load_pair(m, lower, col), load_pair(m, lower, col + 8) } };
}

__device__ inline void add_atomically(const Matrix<float> &m, int row, int col, const float *four)
{
    if (!m.holds(row, col))
        return;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12020
    atomicAdd(reinterpret_cast<float4 *>(m.at(row, col)),
              make_float4(four[0], four[1], four[2], four[3]));
#else
#pragma unroll
    for (int i = 0; i < 4; i++)
        atomicAdd(m.at(row, col + i), four[i]);
#endif
}

/* Neighbours swap halves first, so that the two cover a whole 32-byte sector at a time. */
__device__ inline void add_patch_atomically(const Matrix<float> &m, int row, int col,
                                            const float (&sum)[2][8])
{
    const bool odd = lane_id() % 2;

    col += Patch::col() - (odd ? 4 : 0);
#pragma unroll
    for (int side = 0; side < 2; side++) {
        float first[4], second[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const float got = bc_shuffle_xor(odd ? sum[side][i] : sum[side][i + 4], 1);
            first[i] = odd ? got : sum[side][i];
            second[i] = odd ? sum[side][i + 4] : got;
        }
        add_atomically(m, row + Patch::row(side), col, first);
        add_atomically(m, row + Patch::row(side), col + 8, second);
    }
}

__device__ inline void add_patch(float (&sum)[2][8], const Patch &patch, float sign)
{
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const float2 pair = unpack(patch.side[i / 4].v[i % 4]);
        sum[i / 4][i % 4 * 2] += sign * pair.x;
        sum[i / 4][i % 4 * 2 + 1] += sign * pair.y;
    }
}

__device__ inline void store_patch(const Matrix<half> &m, int row, int col, float (&sum)[2][8])
{
#pragma unroll
    for (int side = 0; side < 2; side++)
        m.store(row + Patch::row(side), col + Patch::col(), pack_row(sum[side]));
}

/* One warp's share of the codes of DOWN patches, over the columns that it has seen. */
template <int DOWN, int RANKS> struct Projection {
    static constexpr int ROWS = DOWN * Patch::ROWS, COLS = RANKS * 16;

    TensorFragment<2 * DOWN, 4 * RANKS> sums;

    template <typename Unit>
    __device__ void add(int down, int rank, const Patch &wide, const Patch &weights)
    {
        contract_columns<Unit>(&sums.sum[2 * down][4 * rank], &sums.sum[2 * down + 1][4 * rank],
                               wide, weights);
    }

    /* Adds up the block's warps, and hands each run of four codes to one thread's @emit. */
    template <int WARPS, typename Emit> __device__ void total(float scale, Emit emit) const
    {
        __shared__ __align__(16) float shares[WARPS][ROWS * COLS];

        __syncthreads();
#pragma unroll
        for (int i = 0; i < 2 * DOWN; i++)
#pragma unroll
            for (int j = 0; j < 4 * RANKS; j += 2)
                *reinterpret_cast<Vector<float, 2> *>(
                    &shares[warp_id()][sums.row(i) * COLS + sums.col(j)]) = {
                    { sums.sum[i][j], sums.sum[i][j + 1] }
                };
        __syncthreads();
        for (int at = threadIdx.x * 4; at < ROWS * COLS; at += WARPS * LANES * 4) {
            float four[4] = {};
#pragma unroll
            for (int warp = 0; warp < WARPS; warp++) {
                const auto share = *reinterpret_cast<const Vector<float, 4> *>(&shares[warp][at]);
#pragma unroll
                for (int i = 0; i < 4; i++)
                    four[i] += scale * share.v[i];
            }
            emit(at / COLS, at % COLS, four);
        }
    }
};

/* Each warp holds DOWN by ACROSS patches at a time, and the block's warps lie side by side. */
template <typename Unit_, int RANKS_, int DOWN_, int ACROSS_, int WARPS_, int BLOCKS_>
struct Shape {
    using Unit = Unit_;
    static constexpr int RANKS = RANKS_, DOWN = DOWN_, ACROSS = ACROSS_, WARPS = WARPS_;
    static constexpr int BLOCKS = BLOCKS_, THREADS = WARPS * LANES;
    static constexpr int ROWS = DOWN * Patch::ROWS, COLS = WARPS * ACROSS * Patch::COLS;

    __device__ static int warp_col()
    {
        return warp_id() * ACROSS * Patch::COLS;
    }
};

template <int DOWN, int ACROSS> struct Patches {
    Patch at[DOWN][ACROSS];

    __device__ void load(const Matrix<half> &m, int row, int col)
    {
#pragma unroll
        for (int i = 0; i < DOWN; i++)
#pragma unroll
            for (int j = 0; j < ACROSS; j++)
                at[i][j] = load_patch(m, row + i * Patch::ROWS, col + j * Patch::COLS);
    }

    template <typename Unit> __device__ void transpose_blocks()
    {
#pragma unroll
        for (int i = 0; i < DOWN * ACROSS; i++)
            at[i / ACROSS][i % ACROSS] = blocks_transposed<Unit>(at[i / ACROSS][i % ACROSS]);
    }
};

template <typename S> using Wide = Patches<S::DOWN, S::ACROSS>;
template <typename S> using Weights = Patches<S::RANKS, S::ACROSS>;

template <typename S> struct Codes {
    Square at[S::DOWN][S::RANKS];

    template <typename T> __device__ void load(const Matrix<T> &m, int row)
    {
#pragma unroll
        for (int i = 0; i < S::DOWN; i++)
#pragma unroll
            for (int r = 0; r < S::RANKS; r++)
                at[i][r] = load_square(m, row + i * Patch::ROWS, r * 16);
    }
};

template <typename S>
__device__ inline void project(Projection<S::DOWN, S::RANKS> &codes, const Wide<S> &wide,
                               const Weights<S> &weights)
{
#pragma unroll
    for (int i = 0; i < S::DOWN; i++)
#pragma unroll
        for (int j = 0; j < S::ACROSS; j++)
#pragma unroll
            for (int r = 0; r < S::RANKS; r++)
                codes.template add<typename S::Unit>(i, r, wide.at[i][j], weights.at[r][j]);
}

/* Stores codes * weights, added to what @start puts in each patch's sums. */
template <typename S, typename Start>
__device__ inline void expand(const Matrix<half> &out, int row, int col, const Codes<S> &codes,
                              const Weights<S> &transposed_weights, Start start)
{
#pragma unroll
    for (int i = 0; i < S::DOWN; i++)
#pragma unroll
        for (int j = 0; j < S::ACROSS; j++) {
            float sum[2][8] = {};
            start(sum, i, j);
#pragma unroll
            for (int r = 0; r < S::RANKS; r++)
                contract_rows<typename S::Unit>(sum, codes.at[i][r], transposed_weights.at[r][j]);
            store_patch(out, row + i * Patch::ROWS, col + j * Patch::COLS, sum);
        }
}

} // namespace dense::lora
