#include "gpu/gpu.cuh"

constexpr unsigned TILE = 16;

static __global__ void gemm_f32(const float *a, const float *b, float *c, unsigned m, unsigned n,
                                unsigned k)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const unsigned x = threadIdx.x, y = threadIdx.y, across = (n + TILE - 1) / TILE;
    const unsigned row = blockIdx.x / across * TILE + y, column = blockIdx.x % across * TILE + x;
    float sum = 0;

    for (unsigned base = 0; base < k; base += TILE) {
        a_tile[y][x] = row < m && base + x < k ? a[row * k + base + x] : 0;
        b_tile[y][x] = column < n && base + y < k ? b[(base + y) * n + column] : 0;
        __syncthreads();
        for (unsigned i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}

static void launch_f32(const BcJob *job)
{
    const size_t *dim = job->problem->dim;
    const unsigned blocks = bc_div_up(dim[0], TILE) * bc_div_up(dim[1], TILE);

    gemm_f32<<<blocks, dim3(TILE, TILE), 0, bc_stream(job)>>>(
        bc_buffer<float>(job, 0), bc_buffer<float>(job, 1), bc_buffer<float>(job, 2), dim[0],
        dim[1], dim[2]);
}

const BcKernel bc_gemm_kernels[] = {
    { .workload = "gemm/f32", .launch = launch_f32 },
    {},
};
