/*
 * Exact search for each query's K nearest points. The shape is QUERIES x POINTS x DIMENSIONS x K.
 *
 * Queries and points are matrices of f32 or f16, one to a row; sums are f32. The outputs are
 * QUERIES by K, unpadded, nearest first: f32 scores, and the i32 indices of their points.
 */
#pragma once

#include "workloads/matrix.h"

enum { BC_KNN_QUERIES, BC_KNN_POINTS, BC_KNN_SCORES, BC_KNN_INDICES };

/* The scores are |q - p|^2, 1 - cos(q, p) and -q.p. A zero vector has a cosine of 0. */
typedef enum { BC_KNN_L2, BC_KNN_COSINE, BC_KNN_INNER_PRODUCT, BC_KNN_METRICS } BcKnnMetric;

static inline BcKnnMetric bc_knn_metric(const BcProblem *problem)
{
    return (BcKnnMetric)(problem->workload->kind % BC_KNN_METRICS);
}
