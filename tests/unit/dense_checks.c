/* The checks of gemm and knn accept textbook answers, and refuse answers that are nearly right. */
#include "families.h"
#include "workloads/gemm.h"
#include "workloads/knn.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static void problem_free(BcProblem *problem)
{
    for (unsigned i = 0; i < BC_MAX_BUFFERS; i++) {
        g_free(problem->in[i]);
        g_free(problem->out[i]);
    }
    g_free(problem);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcProblem, problem_free)

static BcProblem *problem_new(const BcWorkload *table, const char *name, const size_t dim[4])
{
    BcProblem *problem = g_new0(BcProblem, 1);

    while (strcmp(table->name, name) != 0)
        table++;
    problem->workload = table;
    memcpy(problem->dim, dim, 4 * sizeof *dim);
    g_assert_null(table->describe(problem));
    for (unsigned i = 0; problem->buffers[i].count; i++) {
        void **side = problem->buffers[i].role == BC_IN ? problem->in : problem->out;

        side[i] = g_malloc0(bc_buffer_bytes(&problem->buffers[i]));
        if (problem->in[i])
            bc_fill_random(problem, i, -1, 1);
    }
    table->fill(problem);
    return problem;
}

static bool passes(BcProblem *problem)
{
    return problem->workload->check(problem);
}

/* Row @i of the first input times row @j of the second, summed in f32. */
static float dot(const BcProblem *problem, size_t i, size_t j, bool as_tf32)
{
    const size_t depth = problem->dim[2], pitch = bc_pitch(depth);
    float sum = 0;

    for (size_t k = 0; k < depth; k++) {
        const float a = (float)bc_input(problem, 0, i * pitch + k);

        /* TF32 has the precision of f16. */
        sum += (as_tf32 ? bc_half_to_float(bc_float_to_half(a)) : a) *
               (float)bc_input(problem, 1, j * pitch + k);
    }
    return sum;
}

static void set_c(BcProblem *problem, size_t i, size_t j, double value)
{
    bc_store(problem->buffers[BC_GEMM_C].type, problem->out[BC_GEMM_C],
             i * bc_pitch(problem->dim[1]) + j, value);
}

static BcProblem *solved_gemm(const char *name, size_t m, size_t n, size_t k, bool as_tf32)
{
    BcProblem *problem = problem_new(bc_gemm_workloads, name, (size_t[]){ m, n, k, 0 });

    for (size_t i = 0; i < m * n; i++)
        set_c(problem, i / n, i % n, dot(problem, i / n, i % n, as_tf32));
    return problem;
}

static void test_right_products_pass_at_any_shape(const void *name)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);

    for (int i = 0; i < 200; i++) {
        const size_t m = g_rand_int_range(random, 1, 20), n = g_rand_int_range(random, 1, 20);
        const size_t k = g_rand_int_range(random, 1, 2 << i % 12);
        g_autoptr(BcProblem) problem = solved_gemm(name, m, n, k, false);

        g_assert_true(passes(problem));
    }
}

static void test_any_one_wrong_element_fails(const void *name)
{
    const double errors[] = { 0.05, NAN, INFINITY };
    const size_t m = 13, n = 21;
    g_autoptr(BcProblem) problem = solved_gemm(name, m, n, 35, false);

    for (size_t i = 0; i < m * n; i++) {
        const float right = dot(problem, i / n, i % n, false);

        for (size_t e = 0; e < G_N_ELEMENTS(errors); e++) {
            set_c(problem, i / n, i % n, right + errors[e]);
            g_assert_false(passes(problem));
        }
        set_c(problem, i / n, i % n, right);
    }
}

static void test_tf32_does_not_pass_for_f32(void)
{
    g_autoptr(BcProblem) problem = solved_gemm("gemm/f32", 16, 16, 4096, true);

    g_assert_false(passes(problem));
}

enum { QUERIES = 3, POINTS = 50, K = 4 };

/* Answers with the points whose places in each query's true order are @places. */
static void answer_knn(BcProblem *problem, const int places[K])
{
    for (size_t i = 0; i < (size_t)QUERIES * POINTS; i++) {
        const size_t query = i / POINTS, point = i % POINTS;
        const float score = -dot(problem, query, point, false);
        int place = 0;

        for (size_t other = 0; other < POINTS; other++)
            place += -dot(problem, query, other, false) < score;
        for (size_t slot = 0; slot < K; slot++) {
            if (places[slot] != place)
                continue;
            bc_store(BC_F32, problem->out[BC_KNN_SCORES], query * K + slot, score);
            bc_store(BC_I32, problem->out[BC_KNN_INDICES], query * K + slot, (double)point);
        }
    }
}

static void test_knn_must_be_the_nearest_in_order(void)
{
    static const struct {
        int places[K];
        const char *complaint;
    } wrong[] = {
        { { 0, 1, 2, 4 }, "query 0: a nearer point was missed" },
        { { 0, 2, 1, 3 }, "query 0: the scores are out of order" },
        { { 0, 1, 1, 2 }, "query 0: an index is out of range or repeated" },
    };
    g_autoptr(BcProblem) problem = problem_new(bc_knn_workloads, "knn/inner_product/f32",
                                               (size_t[]){ QUERIES, POINTS, 11, K });

    answer_knn(problem, (int[]){ 0, 1, 2, 3 });
    g_assert_true(passes(problem));
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        answer_knn(problem, wrong[i].places);
        g_assert_false(passes(problem));
        g_assert_cmpstr(problem->complaint, ==, wrong[i].complaint);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/gemm/f32/right", "gemm/f32", test_right_products_pass_at_any_shape);
    g_test_add_data_func("/gemm/f16/right", "gemm/f16", test_right_products_pass_at_any_shape);
    g_test_add_data_func("/gemm/f32/one-wrong", "gemm/f32", test_any_one_wrong_element_fails);
    g_test_add_data_func("/gemm/f16/one-wrong", "gemm/f16", test_any_one_wrong_element_fails);
    g_test_add_func("/gemm/tf32", test_tf32_does_not_pass_for_f32);
    g_test_add_func("/knn/nearest-in-order", test_knn_must_be_the_nearest_in_order);
    return g_test_run();
}
