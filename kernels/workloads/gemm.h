/*
 * C = A B^T, as a linear layer computes it. The shape is M x N x K: A is M by K, and B is N by K.
 * The workload's kind is the BcType of all three; sums are f32.
 */
#pragma once

#include "workloads/matrix.h"

enum { BC_GEMM_A, BC_GEMM_B, BC_GEMM_C };
