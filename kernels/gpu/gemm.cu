#include "gpu/dense/cublas.cuh"
#include "gpu/dense/patch.cuh"
#include "gpu/dense/product.cuh"
#include "workloads/gemm.h"

using namespace dense;

namespace
{

/* Swaps between the four lanes of a row, so that lane t ends with every lane's element t. */
[[maybe_unused]] __device__ inline void transpose_across_lanes(Patch::Row &row)
{
#pragma unroll
    for (int bit = 1; bit <= 2; bit *= 2) {
        const bool high = lane_id() & bit;
#pragma unroll
        for (int pair = 0; pair < 2; pair++) {
            Pair &first = row.v[pair * (3 - bit)], &second = row.v[pair * (3 - bit) + bit];
            const Pair got = bc_shuffle_xor(high ? first : second, bit);
            first = high ? got : first;
            second = high ? second : got;
        }
    }
}

template <typename T> struct StoreSums {
    Matrix<T> c;

    /* Adding zero lets the compiler keep the sums in registers whose banks suit the main loop. */
    template <typename Sums> __device__ void operator()(const Sums &sums) const
    {
#pragma unroll
        for (int i = 0; i < Sums::ROWS; i++)
#pragma unroll
            for (int j = 0; j < Sums::COLS; j += 4) {
                const float *run = &sums.sum[i][j];
                c.store(sums.row(i), sums.col(j),
                        Vector<T, 4>{ { T(run[0] + 0.F), T(run[1] + 0.F), T(run[2] + 0.F),
                                        T(run[3] + 0.F) } });
            }
    }

    /* Tensor cores leave each lane runs of 4 bytes; exchanged, they are stored 16 at a time. */
    template <int ROWS, int COLS>
    __device__ void operator()(const TensorFragment<ROWS, COLS> &sums) const
    {
#pragma unroll
        for (int i = 0; i < ROWS; i++)
#pragma unroll
            for (int j = 0; j < COLS; j += 8) {
                Patch::Row row = pack_row(&sums.sum[i][j]);
                transpose_across_lanes(row);
                c.store(sums.row(i), sums.warp_col + j * 4 + Patch::col(), row);
            }
    }
};

template <typename Path, typename T> void launch(const BcJob *job)
{
    Path::multiply(job, matrix<T>(job, BC_GEMM_A), matrix<T>(job, BC_GEMM_B),
                   StoreSums<T>{ matrix<T>(job, BC_GEMM_C) }, bc_stream(job));
}

template <typename Path, typename T> constexpr BcKernel row(const char *workload)
{
    return { .workload = workload,
             .path = Path::NAME,
             .unsupported = Path::unsupported,
             .launch = launch<Path, T> };
}

#ifdef BC_HAVE_CUBLAS
template <typename T> void launch_cublas(const BcJob *job)
{
    cublas::multiply(job, matrix<T>(job, BC_GEMM_A), CUBLAS_OP_N, matrix<T>(job, BC_GEMM_B),
                     CUBLAS_OP_T, matrix<T>(job, BC_GEMM_C));
}
#endif

} // namespace

const BcKernel bc_gemm_kernels[] = {
    row<PortablePath, float>("gemm/f32"),
    row<HopperPath, half>("gemm/f16"),
    row<TensorPath, half>("gemm/f16"),
    row<PortablePath, half>("gemm/f16"),
#ifdef BC_HAVE_CUBLAS
    cublas::row("gemm/f32", launch_cublas<float>),
    cublas::row("gemm/f16", launch_cublas<half>),
#endif
    {},
};
