#include "gpu/dense/cublas.cuh"
#include "gpu/dense/lora.cuh"
#include "workloads/lora.h"

using namespace dense;
using namespace dense::lora;

namespace
{

constexpr int THREADS = 256, CLEARING_BLOCKS = 32, MAX_RANK = 64;

template <typename T> __device__ int count_of(const Matrix<T> &m)
{
    return m.rows * m.pitch();
}

__global__ void clear(Matrix<float> first, Matrix<float> second, Matrix<float> third)
{
    const Matrix<float> m = blockIdx.y == 0 ? first : blockIdx.y == 1 ? second : third;

    let_next_kernel_start();
    for (int i = bc_first_item(); i < count_of(m) / 4; i += bc_item_stride())
        reinterpret_cast<Vector<float, 4> *>(m.data)[i] = {};
}

__global__ void subtract(Matrix<half> y, Matrix<half> target)
{
    const int i = bc_first_item();
    if (i >= count_of(y) / 8)
        return;

    auto run = reinterpret_cast<Vector<half, 8> *>(y.data)[i];
    const auto less = reinterpret_cast<const Vector<half, 8> *>(target.data)[i];
#pragma unroll
    for (int j = 0; j < 8; j++)
        run.v[j] = half(float(run.v[j]) - float(less.v[j]));
    reinterpret_cast<Vector<half, 8> *>(y.data)[i] = run;
}

struct Parameter {
    Matrix<half> weights;
    const float *gradient;
    float *adam;
};

__global__ void adam(Parameter first, Parameter second)
{
    const Parameter p = blockIdx.y == 0 ? first : second;
    const int count = count_of(p.weights), i = bc_first_item();
    if (i >= count)
        return;

    float &weight = p.adam[BC_ADAM_WEIGHT * count + i], &mean = p.adam[BC_ADAM_MEAN * count + i];
    float &square = p.adam[BC_ADAM_SQUARE * count + i];
    const float g = p.gradient[i], new_mean = BC_ADAM_BETA1 * mean + (1 - BC_ADAM_BETA1) * g;
    const float new_square = BC_ADAM_BETA2 * square + (1 - BC_ADAM_BETA2) * g * g;
    const float new_weight =
        weight - BC_ADAM_RATE * new_mean / (sqrtf(new_square) + BC_ADAM_EPSILON);

    mean = new_mean;
    square = new_square;
    weight = new_weight;
    p.weights.data[i] = half(new_weight);
}

/* The job's buffers by name. Those that the workload lacks are empty. */
struct Layer {
    const BcJob *job;

    template <typename T> Matrix<T> get(unsigned index) const
    {
        return job->buffer[index] ? matrix<T>(job, index) : Matrix<T>{};
    }

    const Matrix<half> x = get<half>(BC_LORA_X), a = get<half>(BC_LORA_A), b = get<half>(BC_LORA_B),
                       h = get<half>(BC_LORA_H), y = get<half>(BC_LORA_Y),
                       dx = get<half>(BC_LORA_DX), target = get<half>(BC_LORA_TARGET);
    const Matrix<float> da = get<float>(BC_LORA_DA), db = get<float>(BC_LORA_DB);
    const int kind = job->problem->workload->kind;

    template <typename T> Matrix<T> dh(int scratch = 0) const
    {
        return { (T *)job->scratch[scratch], h.rows, h.cols };
    }

    Forward forward() const
    {
        const Matrix<half> base = kind == BC_LORA_STEP ? get<half>(BC_LORA_BASE) : y;
        return { x, a, b, base, target, h, y, BC_LORA_SCALE };
    }

    void clear_sums(Matrix<float> dh) const
    {
        clear<<<dim3(CLEARING_BLOCKS, 3), THREADS, 0, bc_stream(job)>>>(da, db, dh);
    }

    void update() const
    {
        const int blocks = ceil_div(std::max(a.bytes(), b.bytes()) / sizeof(half), THREADS);

        adam<<<dim3(blocks, 2), THREADS, 0, bc_stream(job)>>>(
            { a, da.data, bc_buffer<float>(job, BC_LORA_ADAM_A) },
            { b, db.data, bc_buffer<float>(job, BC_LORA_ADAM_B) });
    }
};

/* Forward reads x and y once. Backward reads y and x once: two passes in place of four. */
struct Fused {
    template <typename S> static void forward(const Layer &l)
    {
        if (l.kind == BC_LORA_STEP)
            launch_by_rows<typename S::Rows, PROJECT | EXPAND | LOSS>(l.job, l.forward());
        else
            launch_by_rows<typename S::Rows, PROJECT | EXPAND>(l.job, l.forward());
    }

    template <typename S> static void backward(const Layer &l)
    {
        const Matrix<float> dh = l.dh<float>();

        l.clear_sums(dh);
        launch_by_columns<typename S::Reading, PROJECT | GATHER>(
            l.job, Sweep<half>{ l.y, l.b, l.h, dh, l.db, {}, BC_LORA_SCALE });
        launch_by_columns<typename S::Writing, EXPAND | GATHER>(
            l.job, Sweep<float>{ l.x, l.a, dh, {}, l.da, l.dx });
    }
};

struct Unfused {
    template <typename S> static void forward(const Layer &l)
    {
        launch_by_rows<typename S::Rows, PROJECT>(l.job, l.forward());
        launch_by_rows<typename S::Rows, EXPAND>(l.job, l.forward());
        if (l.kind == BC_LORA_STEP)
            subtract<<<bc_div_up(l.y.bytes() / 16, THREADS), THREADS, 0, bc_stream(l.job)>>>(
                l.y, l.target);
    }

    template <typename S> static void backward(const Layer &l)
    {
        const Matrix<half> dh = l.dh<half>();

        launch_by_rows<typename S::Rows, PROJECT>(l.job,
                                                  { l.y, l.b, {}, {}, {}, dh, {}, BC_LORA_SCALE });
        l.clear_sums({});
        launch_by_columns<typename S::Reading, GATHER>(l.job,
                                                       Sweep<half>{ l.y, {}, l.h, {}, l.db });
        launch_by_columns<typename S::Reading, GATHER>(l.job, Sweep<half>{ l.x, {}, dh, {}, l.da });
        launch_by_columns<typename S::Writing, EXPAND>(l.job,
                                                       Sweep<half>{ l.x, l.a, dh, {}, {}, l.dx });
    }
};

/* For each range of ranks: the shapes for by_rows, and for by_columns without and with EXPAND. */
template <typename Unit> struct UpTo16 {
    using Rows = Shape<Unit, 1, 1, 4, 4, 4>;
    using Reading = Shape<Unit, 1, 4, 2, 4, 2>;
    using Writing = Shape<Unit, 1, 4, 2, 4, 2>;
};

template <typename Unit> struct UpTo32 {
    using Rows = Shape<Unit, 2, 2, 2, 8, 2>;
    using Reading = Shape<Unit, 2, 2, 2, 4, 2>;
    using Writing = Shape<Unit, 2, 2, 2, 4, 2>;
};

template <typename Unit> struct UpTo64 {
    using Rows = Shape<Unit, 4, 2, 2, 4, 2>;
    using Reading = Shape<Unit, 4, 1, 2, 8, 1>;
    using Writing = Shape<Unit, 4, 4, 1, 8, 1>;
};

template <typename Way, typename S> void run(const Layer &l)
{
    if (l.kind != BC_LORA_BACKWARD)
        Way::template forward<S>(l);
    if (l.kind != BC_LORA_FORWARD)
        Way::template backward<S>(l);
    if (l.kind == BC_LORA_STEP)
        l.update();
}

template <typename Way, typename Unit> void launch(const BcJob *job)
{
    const Layer l = { job };

    if (l.a.rows <= 16)
        run<Way, UpTo16<Unit>>(l);
    else if (l.a.rows <= 32)
        run<Way, UpTo32<Unit>>(l);
    else
        run<Way, UpTo64<Unit>>(l);
}

template <typename Unit> const char *unsupported(const BcJob *job)
{
    if (job->problem->dim[3] > MAX_RANK)
        return "ranks above 64 are not supported";
    return std::is_same_v<Unit, TensorCores> ? lacks_tensor_cores(job) : nullptr;
}

const char *add_dh(BcJob *job)
{
    return bc_job_add_scratch(job, Layer{ job }.dh<float>().bytes(), BC_ON_DEVICE);
}

template <typename Way, typename Unit> constexpr BcKernel row(const char *workload)
{
    return { .workload = workload,
             .variant = std::is_same_v<Way, Unfused> ? "unfused" : nullptr,
             .path = std::is_same_v<Unit, TensorCores> ? "tensor cores" : "portable",
             .unsupported = unsupported<Unit>,
             .prepare = add_dh,
             .launch = launch<Way, std::conditional_t<NVIDIA, Unit, Shuffles>> };
}

#ifdef BC_HAVE_CUBLAS
constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;

void forward_cublas(const BcJob *job)
{
    const Layer l = { job };

    cublas::multiply(job, l.x, N, l.a, T, l.h, BC_LORA_SCALE);
    cublas::multiply(job, l.h, N, l.b, N, l.y, 1, 1);
}

const char *prepare_backward_cublas(BcJob *job)
{
    const char *error = cublas::prepare(job);

    return error ? error : add_dh(job);
}

void backward_cublas(const BcJob *job)
{
    const Layer l = { job };
    const Matrix<half> dh = l.dh<half>(1);

    cublas::multiply(job, l.y, N, l.b, T, dh, BC_LORA_SCALE);
    cublas::multiply(job, l.h, T, l.y, N, l.db);
    cublas::multiply(job, dh, T, l.x, N, l.da);
    cublas::multiply(job, dh, N, l.a, N, l.dx);
}
#endif

} // namespace

#define PATHS(NAME)                                                                                \
    row<Fused, TensorCores>(NAME), row<Fused, Shuffles>(NAME), row<Unfused, TensorCores>(NAME),    \
        row<Unfused, Shuffles>(NAME)

const BcKernel bc_lora_kernels[] = {
    PATHS("lora/forward"),
    PATHS("lora/backward"),
    PATHS("lora/step"),
#ifdef BC_HAVE_CUBLAS
    cublas::row("lora/forward", forward_cublas),
    cublas::row("lora/backward", backward_cublas, prepare_backward_cublas),
#endif
    {},
};
