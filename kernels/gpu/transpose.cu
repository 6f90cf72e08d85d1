#include "gpu/gpu.cuh"

constexpr unsigned TILE = 64, ROWS_AT_ONCE = 8;

/*
 * Tiles are taken down the columns, so that blocks which run together write whole rows. In a narrow
 * matrix they go across instead, or most cache lines of the input would be fetched twice.
 */
static __global__ void __launch_bounds__(TILE *ROWS_AT_ONCE)
    transpose(float *__restrict__ out, const float *__restrict__ in, unsigned rows,
              unsigned columns)
{
    __shared__ float tile[TILE][TILE + 1]; /* the padding spreads a column over all banks */
    const bool narrow = columns <= 4 * TILE;
    const unsigned line = ((narrow ? columns : rows) + TILE - 1) / TILE, x = threadIdx.x;
    const unsigned fast = blockIdx.x % line * TILE, slow = blockIdx.x / line * TILE;
    const unsigned top = narrow ? slow : fast, left = narrow ? fast : slow;
    float loaded[TILE / ROWS_AT_ONCE];

    for (unsigned i = 0, y = threadIdx.y; i < TILE / ROWS_AT_ONCE; i++, y += ROWS_AT_ONCE)
        loaded[i] = top + y < rows && left + x < columns ? in[(top + y) * columns + left + x] : 0;
    for (unsigned i = 0, y = threadIdx.y; i < TILE / ROWS_AT_ONCE; i++, y += ROWS_AT_ONCE)
        tile[y][x] = loaded[i];
    __syncthreads();
    for (unsigned i = 0, y = threadIdx.y; i < TILE / ROWS_AT_ONCE; i++, y += ROWS_AT_ONCE)
        if (left + y < columns && top + x < rows)
            out[(left + y) * rows + top + x] = tile[x][y];
}

static void launch_transpose(const BcJob *job)
{
    const size_t rows = job->problem->dim[0], columns = job->problem->dim[1];
    const unsigned tiles = bc_div_up(rows, TILE) * bc_div_up(columns, TILE);

    transpose<<<tiles, dim3(TILE, ROWS_AT_ONCE), 0, bc_stream(job)>>>(
        bc_buffer<float>(job, 1), bc_buffer<float>(job, 0), rows, columns);
}

const BcKernel bc_transpose_kernels[] = {
    { .workload = "transpose/f32", .launch = launch_transpose },
    {},
};
