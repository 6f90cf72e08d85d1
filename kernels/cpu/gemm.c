#include "cpu/dense.h"

const BcKernel bc_gemm_kernels[] = {
    BC_ROWS(gemm, .workload = "gemm/f32", .prepare = bc_add_workspaces),
    BC_ROWS(gemm, .workload = "gemm/f16", .prepare = bc_add_workspaces),
    { 0 },
};
