#include "gpu/dense/knn.cuh"
#include "gpu/dense/product.cuh"
#include "gpu/peer.cuh"

#include <new>

using namespace dense;
using namespace dense::knn;

namespace
{

/* The scratch memory of a search: the terms, then the minima. */
struct Workspace {
    int terms;
    Matrix<float> minima;

    Workspace(int queries, int points)
        : terms(ceil_div(points, WIDEST_TILE) * WIDEST_TILE), minima{ nullptr, queries,
                                                                      ceil_div(points, GROUP) }
    {
    }

    explicit Workspace(const BcJob *job) : Workspace(job->problem->dim[0], job->problem->dim[1])
    {
    }

    size_t bytes() const
    {
        return terms * sizeof(Term) + minima.bytes();
    }
};

template <typename Path, typename T>
void search(const BcJob *job, Matrix<T> queries, Matrix<T> points, int first_index, void *scratch,
            Neighbours out, BcStream stream)
{
    const BcKnnMetric metric = bc_knn_metric(job->problem);
    Workspace space(queries.rows, points.rows);
    Term *terms = (Term *)scratch;

    space.minima.data = (float *)(terms + space.terms);
    find_terms<<<space.terms / TEAMS, SELECT_THREADS, 0, stream>>>(points, metric, terms);
    Path::multiply(job, queries, points, KeepGroupMinima{ terms, space.minima }, stream);
    refine<<<queries.rows, SELECT_THREADS, 0, stream>>>(queries, points, metric, terms,
                                                        space.minima, first_index, out);
}

Neighbours answer(const BcJob *job)
{
    return { bc_buffer<float>(job, BC_KNN_SCORES), bc_buffer<int>(job, BC_KNN_INDICES),
             (int)job->problem->dim[3] };
}

template <typename Path> const char *unsupported(const BcJob *job)
{
    const size_t *dim = job->problem->dim;
    size_t available = 0, single = 0;

    if (dim[3] > MAX_K)
        return "k above 128 is not supported";
    job->backend->capacity(job->device, &available, &single);
    if (dim[1] > 1 << 30 || dim[0] * bc_pitch(bc_div_up(dim[1], GROUP)) > INT32_MAX ||
        Workspace(job).bytes() + bc_problem_traffic(job->problem) > available)
        return "too many queries and points for one search on this device";
    return Path::unsupported(job);
}

const char *prepare(BcJob *job)
{
    return bc_job_add_scratch(job, Workspace(job).bytes(), BC_ON_DEVICE);
}

template <typename Path, typename T> void launch(const BcJob *job)
{
    search<Path>(job, matrix<T>(job, BC_KNN_QUERIES), matrix<T>(job, BC_KNN_POINTS), 0,
                 job->scratch[0], answer(job), bc_stream(job));
}

template <typename Path, typename T> constexpr BcKernel row(const char *workload)
{
    return { .workload = workload,
             .path = Path::NAME,
             .unsupported = unsupported<Path>,
             .prepare = prepare,
             .launch = launch<Path, T> };
}

/* The second half of the points lives on the second device. Queries and answers travel each time.
 */
enum { NEAR_SPACE, NEAR_ANSWER, FAR_ANSWER_COPY, FAR_SPACE, FAR_ANSWER, FAR_QUERIES, FAR_POINTS };

struct Shards {
    Matrix<float> queries, near, far;
    size_t answers;

    explicit Shards(const BcJob *job)
        : queries(matrix<float>(job, BC_KNN_QUERIES)), near(matrix<float>(job, BC_KNN_POINTS)),
          far(near), answers(job->problem->buffers[BC_KNN_SCORES].count)
    {
        near.rows /= 2;
        far = { near.at(near.rows, 0), far.rows - near.rows, far.cols };
    }

    size_t answer_bytes() const
    {
        return answers * (sizeof(float) + sizeof(int));
    }

    Neighbours answer_in(void *memory) const
    {
        return { (float *)memory, (int *)memory + answers, (int)(answers / queries.rows) };
    }
};

const char *sharding_unsupported(const BcJob *job)
{
    BcGpuProperties second = {};

    /* The worker is built for the first card, and efficiency is measured against it. */
    (void)BC_GPU(GetDeviceProperties)(&second, job->second_device);
    return strcmp(second.name, job->device->name) != 0 ? "needs two devices of one model"
                                                       : unsupported<PortablePath>(job);
}

const char *prepare_sharded(BcJob *job)
{
    const Shards shards(job);
    const size_t sizes[] = { Workspace(job).bytes(), shards.answer_bytes(), shards.answer_bytes(),
                             Workspace(job).bytes(), shards.answer_bytes(), shards.queries.bytes(),
                             shards.far.bytes() };

    for (int i = 0; i <= FAR_POINTS; i++)
        if (const char *error = bc_job_add_scratch(
                job, sizes[i], i < FAR_SPACE ? BC_ON_DEVICE : BC_ON_SECOND_DEVICE))
            return error;
    if (!(job->state = new (std::nothrow) BcSecondStream()))
        return "out of memory";
    if (const char *error = bc_connect_devices(job))
        return error;
    if (const char *error = ((BcSecondStream *)job->state)->open(job))
        return error;
    return job->backend->upload(job->device, job->scratch[FAR_POINTS], shards.far.data,
                                shards.far.bytes());
}

void launch_sharded(const BcJob *job)
{
    const BcSecondStream *second = (BcSecondStream *)job->state;
    void *const *scratch = job->scratch;
    const Shards shards(job);
    const Neighbours near = shards.answer_in(scratch[NEAR_ANSWER]);

    second->fork(job, [&](BcStream stream) {
        Matrix<float> queries = shards.queries, points = shards.far;

        queries.data = (float *)scratch[FAR_QUERIES];
        points.data = (float *)scratch[FAR_POINTS];
        bc_copy_between(queries.data, shards.queries.data, queries.bytes(), stream);
        search<PortablePath>(job, queries, points, shards.near.rows, scratch[FAR_SPACE],
                             shards.answer_in(scratch[FAR_ANSWER]), stream);
        bc_copy_between(scratch[FAR_ANSWER_COPY], scratch[FAR_ANSWER], shards.answer_bytes(),
                        stream);
    });
    search<PortablePath>(job, shards.queries, shards.near, 0, scratch[NEAR_SPACE], near,
                         bc_stream(job));
    second->join(job);
    merge<<<ceil_div(shards.queries.rows, LANES), LANES, 0, bc_stream(job)>>>(
        near, shards.answer_in(scratch[FAR_ANSWER_COPY]), shards.queries.rows, answer(job));
}

void release_sharded(BcJob *job)
{
    delete (BcSecondStream *)job->state;
}

} // namespace

#define METRIC(NAME)                                                                               \
    row<PortablePath, float>(NAME "/f32"), row<HopperPath, half>(NAME "/f16"),                     \
        row<TensorPath, half>(NAME "/f16"), row<PortablePath, half>(NAME "/f16")

const BcKernel bc_knn_kernels[] = {
    METRIC("knn/l2"),
    METRIC("knn/cosine"),
    METRIC("knn/inner_product"),
    { .workload = "knn/sharded/f32",
      .unsupported = sharding_unsupported,
      .prepare = prepare_sharded,
      .launch = launch_sharded,
      .release = release_sharded,
      .launch_alone = launch<PortablePath, float> },
    {},
};
