/*
 * The product a * b^T, on one of three paths. It is never stored here: each thread hands its
 * Fragment of sums to a function of the caller's.
 */
#pragma once

#include "product_simt.cuh"
#ifndef __HIPCC__
#include "product_mma.cuh"
#endif
#ifdef BC_HAVE_SM90A
#include "product_hopper.cuh"
#endif

#include <algorithm>

namespace dense
{

/* No path has wider tiles. */
constexpr int WIDEST_TILE = 256;

/*
 * Calls @launch with the shape of tile that should finish first. Large tiles have the higher SPEED
 * (in percent), but there may be too few of them to keep every multiprocessor busy to the end.
 */
template <typename... Shapes, typename Launch>
void with_best_shape(const BcJob *job, int rows, int cols, Launch launch)
{
    const auto cost = [=](auto shape) {
        const int tiles = ceil_div(rows, shape.ROWS) * ceil_div(cols, shape.COLS);
        return (double)ceil_div(tiles, job->device->units) * shape.ROWS * shape.COLS / shape.SPEED;
    };
    const double least = std::min({ cost(Shapes{})... });

    (void)((cost(Shapes{}) == least && (launch(Shapes{}), true)) || ...);
}

struct PortablePath {
    static constexpr const char *NAME = "portable";

    static const char *unsupported(const BcJob *)
    {
        return nullptr;
    }

    template <typename T, typename Finish>
    static void multiply(const BcJob *job, Matrix<T> a, Matrix<T> b, Finish finish, BcStream stream)
    {
        with_best_shape<SimtShape<1, 4, 16, 8, 8, 2, 100>, SimtShape<2, 2, 4, 8, 16, 4, 85>>(
            job, a.rows, b.rows,
            [&](auto shape) { launch_simt<decltype(shape)>(a, b, finish, stream); });
    }
};

/* Where the build has no code for a path, it is refused, so that tables need no conditions. */
struct MissingPath : PortablePath {
    static const char *unsupported(const BcJob *)
    {
        return "not built";
    }
};

#ifdef __HIPCC__
using TensorPath = MissingPath;
#else
struct TensorPath {
    static constexpr const char *NAME = "tensor cores";
    static constexpr auto unsupported = lacks_tensor_cores;

    template <typename Finish>
    static void multiply(const BcJob *job, Matrix<half> a, Matrix<half> b, Finish finish,
                         BcStream stream)
    {
        with_best_shape<MmaShape<4, 2, 100>, MmaShape<2, 2, 70>>(
            job, a.rows, b.rows,
            [&](auto shape) { launch_mma<decltype(shape)>(a, b, finish, stream); });
    }
};
#endif

#ifdef BC_HAVE_SM90A
struct HopperPath {
    static constexpr const char *NAME = "hopper";

    static const char *unsupported(const BcJob *job)
    {
        return job->device->architecture == 90 && hopper::find_encoder() ? nullptr : "needs Hopper";
    }

    template <typename Finish>
    static void multiply(const BcJob *job, Matrix<half> a, Matrix<half> b, Finish finish,
                         BcStream stream)
    {
        using hopper::Shape;
        with_best_shape<Shape<2, 256, 2, 100>, Shape<2, 128, 2, 78>, Shape<1, 128, 1, 55>,
                        Shape<1, 64, 1, 40>>(job, a.rows, b.rows, [&](auto shape) {
            hopper::launch<decltype(shape)>(a, b, finish, job->device->units, stream);
        });
    }
};
#else
using HopperPath = MissingPath;
#endif

} // namespace dense
