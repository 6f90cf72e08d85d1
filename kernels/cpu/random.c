#include "cpu/cpu.h"

const BcKernel bc_random_kernels[] = {
    BC_ROWS(philox, .workload = "philox/bits", .sweep = &bc_any_blocks),
    BC_ROWS(philox, .workload = "philox/uniform", .sweep = &bc_any_blocks),
    BC_ROWS(philox, .workload = "philox/normal", .sweep = &bc_any_blocks),
    { 0 },
};
