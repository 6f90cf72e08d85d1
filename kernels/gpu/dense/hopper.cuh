/* Hopper's instructions: transaction barriers, the tensor copy engine and warpgroup products. */
#pragma once

#include "matrix.cuh"

#include <cudaTypedefs.h>

namespace dense::hopper
{

/* A tile's rows are 128 bytes, the span of the swizzle that both engines are told to use. */
constexpr int DEPTH = 64;

/* The driver's function that describes a matrix to the copy engine, or null if it has none. */
inline PFN_cuTensorMapEncodeTiled_v12000 find_encoder()
{
    void *encoder = nullptr;

#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encoder, 12000, 0);
#else
    cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &encoder, 0);
#endif
    return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(encoder);
}

/* With this map the copy engine reads tiles of @rows by DEPTH, with zeros outside the matrix. */
inline bool describe(CUtensorMap *map, const Matrix<half> &m, int rows)
{
    const cuuint64_t size[] = { (cuuint64_t)m.cols, (cuuint64_t)m.rows };
    const cuuint64_t pitch = m.pitch() * sizeof(half);
    const cuuint32_t box[] = { DEPTH, (cuuint32_t)rows }, step[] = { 1, 1 };

    return find_encoder()(map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, m.data, size, &pitch, box, step,
                          CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                          CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

__device__ inline uint32_t shared_address(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

__device__ inline void sync_cluster()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

struct Barrier {
    uint64_t state;

    __device__ void init(int arrivals)
    {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                     "fence.mbarrier_init.release.cluster;" ::"r"(shared_address(this)),
                     "r"(arrivals)
                     : "memory");
    }

    /* Arrives, and holds the phase open until the copy engine has delivered @bytes. */
    __device__ void expect(int bytes)
    {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }

    /* Arrives at this barrier's counterpart in the cluster's block @rank. */
    __device__ void arrive_at(int rank)
    {
        asm volatile(
            "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
            "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(shared_address(this)),
            "r"(rank)
            : "memory");
    }

    __device__ void wait(int parity)
    {
        asm volatile("{ .reg .pred done; again:"
                     "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                     "@!done bra again; }" ::"r"(shared_address(this)),
                     "r"(parity)
                     : "memory");
    }
};

/* Copies the tile at (row, col) to the same place in each of the cluster's first BLOCKS blocks. */
template <int BLOCKS>
__device__ inline void copy_tile(half *to, const CUtensorMap &map, int row, int col, Barrier &done)
{
#define COPY "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define OPERANDS "r"(shared_address(to)), "l"(&map), "r"(col), "r"(row), "r"(shared_address(&done))
    if constexpr (BLOCKS == 1)
        asm volatile(COPY " [%0], [%1, {%2, %3}], [%4];" ::OPERANDS : "memory");
    else
        asm volatile(COPY ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::OPERANDS,
                     "h"((uint16_t)((1 << BLOCKS) - 1))
                     : "memory");
#undef COPY
#undef OPERANDS
}

/* How a warpgroup product finds an operand: its address, 1024 bytes per 8 rows, and the swizzle. */
__device__ inline uint64_t operand(const half *tile)
{
    return (shared_address(tile) & 0x3ffff) >> 4 | uint64_t{ 1024 >> 4 } << 32 | 1ULL << 62;
}

// clang-format off
#define REGISTERS_64 \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15" \
    ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define REGISTERS_128 REGISTERS_64 \
    ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
    ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define REGISTERS_256 REGISTERS_128 \
    ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
    ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95" \
    ", %96, %97, %98, %99, %100, %101, %102, %103" \
    ", %104, %105, %106, %107, %108, %109, %110, %111" \
    ", %112, %113, %114, %115, %116, %117, %118, %119" \
    ", %120, %121, %122, %123, %124, %125, %126, %127"
#define SUMS_8(j) "+f"(sum[0][j]), "+f"(sum[0][j + 1]), "+f"(sum[1][j]), "+f"(sum[1][j + 1])
#define SUMS_32(j) SUMS_8(j), SUMS_8(j + 2), SUMS_8(j + 4), SUMS_8(j + 6)
#define SUMS_64(j) SUMS_32(j), SUMS_32(j + 8)
#define SUMS_128(j) SUMS_64(j), SUMS_64(j + 16)
#define SUMS_256(j) SUMS_128(j), SUMS_128(j + 32)

/* Starts adding a * b^T to @sum, where a is 64 by 16 and b is N by 16. */
#define DEFINE_MULTIPLY_ADD(N, A_AND_B) \
    __device__ inline void multiply_add(float (&sum)[2][N / 4], uint64_t a, uint64_t b) \
    { \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #N "k16.f32.f16.f16 " \
                     "{" REGISTERS_##N "}, " A_AND_B ", 1, 1, 1, 0, 0;" \
                     : SUMS_##N(0) : "l"(a), "l"(b)); \
    }
DEFINE_MULTIPLY_ADD(64, "%32, %33")
DEFINE_MULTIPLY_ADD(128, "%64, %65")
DEFINE_MULTIPLY_ADD(256, "%128, %129")
// clang-format on

/* Starts the product of two tiles as one group. */
template <int COLS>
__device__ inline void start_product(float (&sum)[2][COLS], const half *a, const half *b)
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < DEPTH; k += 16)
        multiply_add(sum, operand(a) + k / 8, operand(b) + k / 8);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int STILL_RUNNING> __device__ inline void await_products()
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(STILL_RUNNING) : "memory");
}

/* Keeps the compiler from moving a use of @sum across the products that write it unseen. */
template <int COLS> __device__ inline void pin(float (&sum)[2][COLS])
{
#pragma unroll
    for (int j = 0; j < COLS; j++)
        asm volatile("" : "+f"(sum[0][j]), "+f"(sum[1][j])::"memory");
}

#endif

} // namespace dense::hopper
