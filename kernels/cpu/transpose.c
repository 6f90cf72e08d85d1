#include "cpu/cpu.h"

const BcKernel bc_transpose_kernels[] = {
    BC_ROWS(transpose, .workload = "transpose/f32", .sweep = &bc_any_blocks),
    { 0 },
};
