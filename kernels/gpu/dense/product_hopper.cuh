/*
 * The f16 product on Hopper. Each block stays on its multiprocessor and works through tiles: one
 * thread keeps a ring of stages filled by the copy engine, and two warpgroups multiply from it.
 * The blocks of a cluster take tiles one above the other, and each fetches its share of B for all.
 */
#pragma once

#include "hopper.cuh"

namespace dense::hopper
{

constexpr int GROUP_THREADS = 4 * LANES, GROUP_ROWS = 64, ALIGNMENT = 1024;

template <int GROUPS_, int COLS_, int CLUSTER_, int SPEED_> struct Shape {
    static constexpr int GROUPS = GROUPS_, ROWS = GROUPS * GROUP_ROWS, COLS = COLS_,
                         CLUSTER = CLUSTER_;
    static constexpr int THREADS = GROUPS * GROUP_THREADS + LANES, SPEED = SPEED_;

    struct Stage {
        half a[ROWS][DEPTH], b[COLS][DEPTH];
    };
    static constexpr int STAGES = 200 * 1024 / sizeof(Stage);
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/* One thread's position in the ring of stages. */
template <typename S> struct Ring {
    typename S::Stage *stages;
    Barrier *full, *empty;
    int slot, lap;

    __device__ void advance()
    {
        if (++slot == S::STAGES) {
            slot = 0;
            lap ^= 1;
        }
    }

    __device__ void release(int used) const
    {
        if (threadIdx.x % GROUP_THREADS < S::CLUSTER)
            empty[used].arrive_at(threadIdx.x % GROUP_THREADS);
    }

    __device__ void fill(const CUtensorMap &a, const CUtensorMap &b, Tile origin, int steps)
    {
        const int share = blockIdx.x % S::CLUSTER * (S::COLS / S::CLUSTER);

        for (int step = 0; step < steps; step++, advance()) {
            empty[slot].wait(lap ^ 1);
            full[slot].expect(sizeof(typename S::Stage));
            copy_tile<1>(stages[slot].a[0], a, origin.row, step * DEPTH, full[slot]);
            copy_tile<S::CLUSTER>(stages[slot].b[share], b, origin.col + share, step * DEPTH,
                                  full[slot]);
        }
    }

    __device__ void drain(float (&sum)[2][S::COLS / 4], int steps)
    {
        const int top = threadIdx.x / GROUP_THREADS * GROUP_ROWS;
        int previous = 0;

        pin(sum);
        for (int step = 0; step < steps; step++, advance()) {
            full[slot].wait(lap);
            start_product(sum, stages[slot].a[top], stages[slot].b[0]);
            await_products<1>();
            if (step > 0)
                release(previous);
            previous = slot;
        }
        await_products<0>();
        pin(sum);
        release(previous);
    }
};

#endif

template <typename S, typename Finish>
__global__ void __launch_bounds__(S::THREADS, 1)
    product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
            Tile tiles, int steps, Finish finish)
{
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    extern __shared__ char memory[];
    __shared__ Barrier full[S::STAGES], empty[S::STAGES];
    char *aligned = memory + -shared_address(memory) % ALIGNMENT;
    Ring<S> ring = { reinterpret_cast<typename S::Stage *>(aligned), full, empty, 0, 0 };

    if (threadIdx.x < S::STAGES) {
        full[threadIdx.x].init(1);
        empty[threadIdx.x].init(S::GROUPS * S::CLUSTER);
    }
    if (S::CLUSTER > 1)
        sync_cluster();
    else
        __syncthreads();

    const auto each_tile = [&](auto work) {
        for (int i = blockIdx.x; i < tiles.row * tiles.col * S::CLUSTER; i += gridDim.x) {
            const Tile tile = tile_at(i / S::CLUSTER, tiles.row, tiles.col);
            work(Tile{ (tile.row * S::CLUSTER + i % S::CLUSTER) * S::ROWS, tile.col * S::COLS });
        }
    };
    /* The shuffle shows the compiler that a warp takes one branch. */
    if (shuffle(warp_id(), 0) < S::GROUPS * 4) {
        each_tile([&](Tile origin) {
            TensorFragment<2, S::COLS / 4> sums = { {}, origin.row + warp_id() * 16, origin.col };
            ring.drain(sums.sum, steps);
            finish(sums);
        });
    } else if (lane_id() == 0) {
        each_tile([&](Tile origin) { ring.fill(a, b, origin, steps); });
    }
    __syncwarp();
    /* A block must outlive its neighbour's last arrival at its barriers. */
    if (S::CLUSTER > 1)
        sync_cluster();
#else
    __trap();
#endif
}

template <typename S, typename Finish>
void launch(Matrix<half> a, Matrix<half> b, Finish finish, int processors, cudaStream_t stream)
{
    const Tile tiles = { ceil_div(a.rows, S::ROWS * S::CLUSTER), ceil_div(b.rows, S::COLS) };
    const int bytes = S::STAGES * sizeof(typename S::Stage) + ALIGNMENT;
    CUtensorMap map_a, map_b;

    /* Nothing is written then, which fails the check. */
    if (!describe(&map_a, a, S::ROWS) || !describe(&map_b, b, S::COLS / S::CLUSTER))
        return;
    cudaFuncSetAttribute(product<S, Finish>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);

    cudaLaunchAttribute cluster = { cudaLaunchAttributeClusterDimension };
    cluster.val.clusterDim = { S::CLUSTER, 1, 1 };
    const int blocks = min(tiles.row * tiles.col, processors / S::CLUSTER) * S::CLUSTER;
    const cudaLaunchConfig_t config = {
        dim3(blocks), dim3(S::THREADS), bytes, stream, &cluster, 1
    };
    cudaLaunchKernelEx(&config, product<S, Finish>, map_a, map_b, tiles, ceil_div(a.cols, DEPTH),
                       finish);
}

} // namespace dense::hopper
