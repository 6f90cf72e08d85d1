/* cuBLAS as a peer, with the suite's precision: f32 sums throughout, and no TF32. */
#pragma once

#ifdef BC_HAVE_CUBLAS
#include "matrix.cuh"

#include <cublas_v2.h>

namespace dense::cublas
{

/* What NVIDIA recommends for Hopper. A workspace of our own also lets calls be recorded. */
constexpr size_t WORKSPACE_BYTES = 32 << 20;

inline const char *prepare(BcJob *job)
{
    cublasHandle_t handle = nullptr;

    if (const cublasStatus_t status = cublasCreate(&handle))
        return cublasGetStatusString(status);
    job->state = handle;
    cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    return bc_job_add_scratch(job, WORKSPACE_BYTES, BC_ON_DEVICE);
}

inline void release(BcJob *job)
{
    if (job->state)
        cublasDestroy((cublasHandle_t)job->state);
}

constexpr BcKernel row(const char *workload, void (*launch)(const BcJob *),
                       const char *(*prepare_with)(BcJob *) = prepare)
{
    return { .workload = workload,
             .variant = "cublas",
             .prepare = prepare_with,
             .launch = launch,
             .release = release };
}

template <typename T> constexpr cudaDataType TYPE = sizeof(T) == 2 ? CUDA_R_16F : CUDA_R_32F;

/* c = scale * a * b + keep * c. cuBLAS is column-major, so it computes the transpose. */
template <typename T, typename Out>
void multiply(const BcJob *job, Matrix<T> a, cublasOperation_t on_a, Matrix<T> b,
              cublasOperation_t on_b, Matrix<Out> c, float scale = 1, float keep = 0)
{
    const auto handle = (cublasHandle_t)job->state;

    cublasSetStream(handle, bc_stream(job));
    cublasSetWorkspace(handle, job->scratch[0], WORKSPACE_BYTES);
    cublasGemmEx(handle, on_b, on_a, c.cols, c.rows, on_a == CUBLAS_OP_N ? a.cols : a.rows, &scale,
                 b.data, TYPE<T>, b.pitch(), a.data, TYPE<T>, a.pitch(), &keep, c.data, TYPE<Out>,
                 c.pitch(), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

} // namespace dense::cublas
#endif
