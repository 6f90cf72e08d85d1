/*
 * Exact top-k without a matrix of distances. The product keeps only the best score of each group of
 * 32 points. A query's k nearest points must lie in its k best groups, so only those are scored
 * again. Unlike a running heap, this costs the same whatever the order of the points.
 */
#pragma once

#include "select.cuh"
#include "workloads/knn.h"

namespace dense::knn
{

constexpr int GROUP = 32;
/* This many lanes share one row's dot product. */
constexpr int TEAM = 8, TEAMS = SELECT_THREADS / TEAM;

/* A point's place in a query's order is dot * scale + offset, whatever the metric. */
struct alignas(8) Term {
    float scale, offset;
};

/* A team's dot products of @a with each of @b. Several at once keep more loads in flight. */
template <typename T, int N>
__device__ inline Vector<float, N> team_dots(const T *a, const T *const (&b)[N], int cols)
{
    constexpr int EACH = 16 / sizeof(T);
    Vector<float, N> sums = {};

    for (int col = threadIdx.x % TEAM * EACH; col < cols; col += TEAM * EACH) {
        const auto left = *reinterpret_cast<const Vector<T, EACH> *>(a + col);
#pragma unroll
        for (int n = 0; n < N; n++) {
            const auto right = *reinterpret_cast<const Vector<T, EACH> *>(b[n] + col);
#pragma unroll
            for (int i = 0; i < EACH; i++)
                sums.v[n] += float(left.v[i]) * float(right.v[i]);
        }
    }
#pragma unroll
    for (int n = 0; n < N; n++)
#pragma unroll
        for (int bit = 1; bit < TEAM; bit *= 2)
            sums.v[n] += bc_shuffle_xor(sums.v[n], bit);
    return sums;
}

template <typename T> __device__ inline float team_square(const T *row, int cols)
{
    const T *const same[] = { row };

    return team_dots(row, same, cols).v[0];
}

__device__ inline float inverse_length(float square)
{
    return square > 0 ? rsqrtf(square) : 0;
}

/* Terms past the last point fill the widest tile, and lose to every point. */
template <typename T> __global__ void find_terms(Matrix<T> points, BcKnnMetric metric, Term *terms)
{
    const int point = blockIdx.x * TEAMS + threadIdx.x / TEAM;
    Term term = { -1, 0 };

    if (metric != BC_KNN_INNER_PRODUCT) {
        const float square = team_square(points.at(min(point, points.rows - 1), 0), points.cols);
        term = metric == BC_KNN_L2 ? Term{ -2, square } : Term{ -inverse_length(square), 0 };
    }
    if (threadIdx.x % TEAM == 0)
        terms[point] = point < points.rows ? term : Term{ 0, INFINITY };
}

/* Reduces a product's sums to each query's best score in each group of points. */
struct KeepGroupMinima {
    const Term *terms;
    Matrix<float> minima;

    template <typename Sums> __device__ void operator()(const Sums &sums) const
    {
        constexpr int EACH = GROUP / 4;
#pragma unroll
        for (int group = 0; group < Sums::COLS / EACH; group++) {
            Vector<Term, 2> mine[EACH / 2];
#pragma unroll
            for (int j = 0; j < EACH; j += 2)
                mine[j / 2] =
                    *reinterpret_cast<const Vector<Term, 2> *>(terms + sums.col(group * EACH + j));
#pragma unroll
            for (int i = 0; i < Sums::ROWS; i++) {
                float least = INFINITY;
#pragma unroll
                for (int j = 0; j < EACH; j++) {
                    const Term term = mine[j / 2].v[j % 2];
                    least = fminf(least, sums.sum[i][group * EACH + j] * term.scale + term.offset);
                }
                least = fminf(least, bc_shuffle_xor(least, 1));
                least = fminf(least, bc_shuffle_xor(least, Sums::PARTNER));
                if (Sums::lane_across() == 0)
                    minima.store(sums.row(i), sums.warp_col / GROUP + group, least);
            }
        }
    }
};

struct Neighbours {
    float *scores;
    int *indices;
    int k;
};

/* One block for each query: scores again the points of its k best groups, and keeps the k best. */
template <typename T>
__global__ void __launch_bounds__(SELECT_THREADS)
    refine(Matrix<T> queries, Matrix<T> points, BcKnnMetric metric, const Term *terms,
           Matrix<float> minima, int first_index, Neighbours out)
{
    constexpr int AT_ONCE = 4;
    __shared__ float scores[MAX_K * GROUP];
    __shared__ int groups[MAX_K], chosen[MAX_K];
    const T *query = queries.at(blockIdx.x, 0);
    const int kept = min(out.k, minima.cols);
    const auto point_of = [&](int slot) { return groups[slot / GROUP] * GROUP + slot % GROUP; };

    select_least(minima.at(blockIdx.x, 0), minima.cols, kept, groups);
    for (int slot = threadIdx.x / TEAM * AT_ONCE; slot < kept * GROUP; slot += TEAMS * AT_ONCE) {
        const int first = point_of(slot);
        const T *rows[AT_ONCE];
#pragma unroll
        for (int n = 0; n < AT_ONCE; n++)
            rows[n] = points.at(min(first + n, points.rows - 1), 0);

        const auto dots = team_dots(query, rows, points.cols);
#pragma unroll
        for (int n = 0; n < AT_ONCE; n++)
            if (threadIdx.x % TEAM == 0)
                scores[slot + n] = dots.v[n] * terms[first + n].scale + terms[first + n].offset;
    }
    __syncthreads();
    select_least(scores, kept * GROUP, out.k, chosen);

    const float square = team_square(query, queries.cols);
    if ((int)threadIdx.x < out.k) {
        const size_t at = (size_t)blockIdx.x * out.k + threadIdx.x;
        const float score = scores[chosen[threadIdx.x]];
        out.indices[at] = first_index + point_of(chosen[threadIdx.x]);
        out.scores[at] = metric == BC_KNN_L2       ? score + square
                         : metric == BC_KNN_COSINE ? 1 + score * inverse_length(square)
                                                   : score;
    }
}

/* One thread for each query. On a tie the first list wins, as it has the lower indices. */
static __global__ void merge(Neighbours first, Neighbours second, int queries, Neighbours out)
{
    const int query = bc_first_item();
    int i = query * out.k, j = i;

    for (int at = i; query < queries && at < (query + 1) * out.k; at++) {
        const bool from_first = first.scores[i] <= second.scores[j];

        out.scores[at] = from_first ? first.scores[i] : second.scores[j];
        out.indices[at] = from_first ? first.indices[i++] : second.indices[j++];
    }
}

} // namespace dense::knn
