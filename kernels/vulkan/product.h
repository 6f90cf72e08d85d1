/* The product A B^T, which gemm stores and knn searches. */
#pragma once

#include "vulkan/dispatch.h"
#include "workloads/matrix.h"

typedef enum {
    BC_STORE,
    /* These keep one float for eight columns: the least of term - 2 sum, or of term * sum. */
    BC_LEAST_SHIFTED,
    BC_LEAST_SCALED,
} BcOutcome;

typedef struct {
    BcType type;
    bool cooperative;
    BcOutcome outcome;
    size_t m, n, k;
    size_t first_b_row;
    size_t result_pitch; /* in eights of columns */
    void *a, *b, *result;
    void *terms; /* one for each column */
} BcProduct;

void bc_vulkan_multiply(const BcJob *job, const BcProduct *product);
