/* docs/gate.md explains this decision. Amounts are costs. */
#include "report/analysis/paired.h"

#include <math.h>

#include "report/analysis/stats.h"

/* Two builds of one source may differ by less than this, through their layout in memory. */
#define LEAST_CHANGE 0.01

/* However noisy a benchmark is, it is not cleared before a change of this size is ruled out. */
#define MOST_OVERLOOKED 0.05

/* The odds that a change must beat, for each benchmark that is noisy enough to fake one. */
#define ODDS 1500.0
#define MODE_ODDS 200.0

enum { ROUNDS_TO_CLEAR = 3, ROUNDS_TO_BLAME = 5 };

typedef struct {
    BcScale scale;
    double shift;
    double apart, paired; /* its standard error, from each side's values and from the rounds' */
    double range;         /* of all values */
} Estimate;

/* Beyond this, the slowest third of @costs are spikes. */
static double spike_limit(const double *costs, size_t n)
{
    g_autofree double *sorted = g_memdup2(costs, n * sizeof *costs);
    double fastest = bc_quantile(sorted, n, 0);

    return 2 * sorted[n - 1 - (n + 1) / 3] - fastest;
}

static double mean_of(const double *values, size_t n)
{
    double sum = 0;

    for (size_t i = 0; i < n; i++)
        sum += values[i];
    return sum / (double)n;
}

static Estimate estimate(const BcPairs *pairs, double reference)
{
    size_t n = pairs->rounds;
    g_autofree double *base = g_new(double, 2 * n);
    double *head = base + n;
    Estimate e = { .scale = bc_scale(reference, pairs->better) };

    for (size_t i = 0; i < n; i++) {
        base[i] = bc_cost(e.scale, pairs->base[i]);
        head[i] = bc_cost(e.scale, pairs->head[i]);
    }

    double ceiling = MAX(spike_limit(base, n), spike_limit(head, n));

    for (size_t i = 0; i < 2 * n; i++)
        base[i] = MIN(base[i], ceiling);

    double base_mean = mean_of(base, n), head_mean = mean_of(head, n);

    for (size_t i = 0; i < n; i++) {
        double a = base[i] - base_mean, b = head[i] - head_mean;

        e.apart += a * a + b * b;
        e.paired += (b - a) * (b - a);
    }
    e.shift = head_mean - base_mean;
    e.apart = sqrt(e.apart / (double)(n * (n - 1)));
    e.paired = sqrt(e.paired / (double)(n * (n - 1)));
    e.range = bc_quantile(base, 2 * n, 1);
    e.range -= base[0];
    return e;
}

/* The t statistic whose likelihood is @odds times less than that of none. */
static double t_limit(double freedom, double odds)
{
    return sqrt(freedom * expm1(2 * log(odds) / freedom));
}

static void judge_noisy(const BcPairs *pairs, const Estimate *e, double risks, BcPairedJudgement *j)
{
    double rounds = (double)pairs->rounds, odds = ODDS * risks;
    double least =
        pairs->threshold < 0
            ? LEAST_CHANGE
            : bc_cost(e->scale, e->scale.reference * (1 + e->scale.sign * pairs->threshold));
    double chance = MIN(e->apart * t_limit(2 * (rounds - 1), odds), /* pairing cancels drift */
                        e->paired * t_limit(rounds - 1, odds));
    double limit = MAX(least, chance), error = MIN(e->apart, e->paired), size = fabs(e->shift);

    /* With two tight modes, each round has one chance in four of faking a perfect result. */
    bool enough = pairs->rounds >= ROUNDS_TO_BLAME && pow(4, rounds) >= MODE_ODDS * risks;

    /* No more is asked of a noisy benchmark than to rule out twice the noise of one process. */
    double asked =
        enough ? MAX(1.5 * least, MIN(error * sqrt(2 * rounds), MOST_OVERLOOKED)) : least;

    j->resolution = fabs(bc_cost_change(e->scale, limit));
    if (size > limit && enough)
        j->verdict = e->shift > 0 ? BC_PAIRED_SLOWER : BC_PAIRED_FASTER;
    else if (size + 2 * (enough ? error : 2 * e->apart) <= asked &&
             (size <= least || size < 2 * error))
        j->verdict = BC_PAIRED_SAME;
}

static void judge_exact(const BcPairs *pairs, BcPairedJudgement *j)
{
    double worse = pairs->better == BC_BETTER_HIGHER ? j->base - j->head : j->head - j->base;

    j->resolution = MAX(pairs->threshold, 0);
    if (fabs(worse) <= j->resolution * fabs(j->base))
        j->verdict = BC_PAIRED_SAME;
    else
        j->verdict = worse > 0 ? BC_PAIRED_SLOWER : BC_PAIRED_FASTER;
}

void bc_judge_pairs(const BcPairs *benchmarks, size_t n, BcPairedJudgement *judgements)
{
    g_autofree Estimate *estimates = g_new0(Estimate, n);
    size_t risks = 0;

    for (size_t i = 0; i < n; i++) {
        const BcPairs *pairs = &benchmarks[i];
        BcPairedJudgement *j = &judgements[i];

        *j = (BcPairedJudgement){ BC_PAIRED_UNDECIDED, bc_median(pairs->base, pairs->rounds),
                                  bc_median(pairs->head, pairs->rounds), NAN };
        if (pairs->exact)
            judge_exact(pairs, j);
        else if (j->base == 0)
            j->verdict = BC_PAIRED_SAME;
        else if (pairs->rounds >= ROUNDS_TO_CLEAR)
            estimates[i] = estimate(pairs, j->base);
        risks += estimates[i].range > 2 * LEAST_CHANGE;
    }
    for (size_t i = 0; i < n; i++)
        if (judgements[i].verdict == BC_PAIRED_UNDECIDED && benchmarks[i].rounds >= ROUNDS_TO_CLEAR)
            judge_noisy(&benchmarks[i], &estimates[i], (double)MAX(risks, 1), &judgements[i]);
}
