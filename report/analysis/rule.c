#include "report/analysis/rule.h"

#include <math.h>

/* Logarithms, signed so that larger is slower. */
static double cost(const BcEvidence *e, double value)
{
    return e->better == BC_BETTER_HIGHER ? -log(value) : log(value);
}

static double learn_limit(const double *y, size_t n, double level, size_t runs)
{
    double moves[BC_BASELINE_COMMITS] = { 0 }, worst = 0;

    for (size_t i = 1; i < n; i++)
        moves[i - 1] = fabs(y[i] - y[i - 1]);
    for (size_t i = n - MIN(n, 12); i < n; i++)
        worst = fmax(worst, fabs(y[i] - level));

    double limit =
        (0.015 + 1.7 * bc_median(moves, MAX(n - 1, 1)) + 2.1 * worst) * (runs > 1 ? 1 : 1.5);
    return n < 5 ? fmin(limit + 0.05, 0.6) : limit;
}

static BcJudgement judge(const BcEvidence *e)
{
    size_t n = MIN(e->n_past, BC_BASELINE_COMMITS);
    const double *past = e->past + e->n_past - n;
    BcJudgement j = { BC_VERDICT_UNCHANGED, past[n - 1], bc_median(e->head, e->n_head), NAN };
    double y[BC_BASELINE_COMMITS], sign = e->better == BC_BETTER_HIGHER ? -1 : 1;

    if (e->exact) {
        double worse = sign * (j.head - j.base);
        j.resolution = fmax(e->threshold, 0);
        if (fabs(worse) > j.resolution * fabs(j.base))
            j.verdict = worse > 0 ? BC_VERDICT_REGRESSED : BC_VERDICT_IMPROVED;
        return j;
    }
    if (j.base <= 0 || j.head <= 0)
        return j;

    for (size_t i = 0; i < n; i++)
        y[i] = cost(e, past[i] > 0 ? past[i] : j.base);
    double limit = e->threshold >= 0 ? log1p(e->threshold) : learn_limit(y, n, y[n - 1], e->n_head);
    size_t slower = 0, faster = 0;
    for (size_t i = 0; i < e->n_head; i++) {
        slower += cost(e, e->head[i]) - y[n - 1] > limit;
        faster += y[n - 1] - cost(e, e->head[i]) > limit;
    }
    j.resolution = expm1(limit);
    if (2 * slower > e->n_head)
        j.verdict = BC_VERDICT_REGRESSED;
    else if (2 * faster > e->n_head)
        j.verdict = BC_VERDICT_IMPROVED;
    else if (2 * slower == e->n_head)
        j.verdict = BC_VERDICT_UNSURE;
    return j;
}

void bc_judge(const BcEvidence *series, size_t n, BcJudgement *judgements)
{
    for (size_t i = 0; i < n; i++)
        judgements[i] = judge(&series[i]);
}
