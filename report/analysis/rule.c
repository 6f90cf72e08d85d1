/* docs/gate.md explains this rule, and how its constants were chosen. Amounts are costs. */
#include "report/analysis/rule.h"

#include <math.h>

#include "report/analysis/level.h"
#include "report/analysis/stats.h"

#define STRAY_FADE 0.917   /* a commit: a stray's weight halves in eight */
#define STRAY_SINGLE 4.8   /* a lone run must beat the worst stray this many times */
#define STRAY_REPEATED 2.3 /* repeated runs, this many times divided by their number */
#define SCATTER 0.45
#define COMPANY 2.0
#define FAMILIAR 0.4 /* the share of the limit that a value must keep from earlier ones */

/* For short baselines. These are divided by one more than the number of commits. */
#define YOUNG_STRAY 46.0
#define SAMPLE_SPREAD 12.0

#define SAMPLED_FLOOR 0.06
#define TINY_SECONDS 10e-6
#define NEAR_DOUBLING 0.68

enum {
    PATIENCE = 4, /* a row is unsure when this many agreeing runs could convict it */
    SHORT_BASELINE = 5,
    SMALL_SUITE = 8,
    USUAL_SUITE = 40,
};

/* A series whose limit is learned. */
typedef struct {
    BcJudgement *judgement;
    BcScale scale; /* the latest baseline commit costs 0 */
    BcLevel past;
    double prior; /* the noise that is assumed for want of history */
    size_t runs;
    double low, middle, high; /* the head's runs less the level; one in four may dissent */
    double scatter;           /* how far apart the closer half of them lie */
} Series;

/* A series seen in one direction, so that improvements are judged as slowdowns are. */
typedef struct {
    const Series *series;
    double sign;
    double agreed;                    /* how far the head's runs agree that it moved */
    double worst_ahead, worst_either; /* faded strays */
} Side;

/* What the other series say about the noise of this run. */
typedef struct {
    double breadth; /* more series are more chances of a false alarm */
    double scatter;
    double company; /* how far series moved this way without passing their own limits */
} Suite;

static size_t dissent(size_t runs)
{
    return (runs - 1) / 3;
}

static double sample_spread(const BcResult *run)
{
    if (run->n_samples < 3)
        return INFINITY;

    g_autofree double *samples = g_memdup2(run->samples, run->n_samples * sizeof(double));
    double low = bc_quantile(samples, run->n_samples, 0.05);

    return (bc_quantile(samples, run->n_samples, 0.95) - low) / fabs(run->value);
}

/* Steady samples vouch for a series, except for the shortest, which differ between processes. */
static double prior_noise(const BcEvidence *e, size_t commits)
{
    double prior = bc_assumed_noise(commits);

    if (!e->base_run || !e->head_run)
        return prior;

    double spread = fmax(sample_spread(e->base_run), sample_spread(e->head_run));

    if (!isfinite(spread))
        return prior;
    if (g_strcmp0(e->base_run->measure.unit, "s") != 0 || e->base_run->value >= TINY_SECONDS)
        prior = MIN(prior, SAMPLED_FLOOR);
    return hypot(prior, SAMPLE_SPREAD * spread / (double)((commits + 1) * e->n_head));
}

static void describe_past(Series *s, const BcEvidence *e)
{
    size_t n = MIN(e->n_past, BC_BASELINE_COMMITS), skipped = e->n_past - n;
    size_t restart = CLAMP(e->level_from, skipped, e->n_past - 1) - skipped;
    double costs[BC_BASELINE_COMMITS];

    s->scale = bc_scale(e->past[e->n_past - 1], e->better);
    s->prior = prior_noise(e, n);
    for (size_t i = 0; i < n; i++)
        costs[i] = bc_cost(s->scale, e->past[skipped + i]);
    bc_level_fit(&s->past, costs, n, restart);
}

static void describe_head(Series *s, const BcEvidence *e)
{
    size_t n = s->runs = e->n_head;
    g_autofree double *runs = g_new(double, n);

    for (size_t i = 0; i < n; i++)
        runs[i] = bc_cost(s->scale, e->head[i]) - s->past.level;
    s->middle = bc_quantile(runs, n, 0.5);
    s->low = runs[dissent(n)];
    s->high = runs[n - 1 - dissent(n)];
    s->scatter = MIN(runs[n / 2] - runs[0], runs[n - 1] - runs[(n - 1) / 2]);
}

static Side side_of(const Series *s, double sign)
{
    Side side = { s, sign, sign > 0 ? s->low : -s->high, 0, 0 };

    for (size_t i = 0; i < s->past.n; i++) {
        side.worst_ahead = MAX(side.worst_ahead * STRAY_FADE, sign * s->past.strays[i]);
        side.worst_either = MAX(side.worst_either * STRAY_FADE, fabs(s->past.strays[i]));
    }
    return side;
}

/* The noise that the series' own past predicts for the fastest of @runs runs. */
static double own_noise(const Side *side, size_t runs)
{
    const Series *s = side->series;
    double usual = runs == 1 ? STRAY_SINGLE * side->worst_either
                             : STRAY_REPEATED * side->worst_ahead / (double)runs;
    double seen = MAX(side->worst_either, runs == s->runs ? s->scatter : 0);
    double young = YOUNG_STRAY * seen / (double)((s->past.n + 1) * MAX(runs, 2));
    double unsettled = 3 * side->worst_either / (double)s->past.held;

    return MAX(usual, MAX(young, unsettled));
}

static double limit_of(const Side *side, const Suite *suite, size_t runs)
{
    const Series *s = side->series;
    double own = suite->breadth * hypot(hypot(BC_NOISE_FLOOR, s->prior),
                                        hypot(own_noise(side, runs), SCATTER * suite->scatter));
    double limit = own + COMPANY * MIN(suite->company, own);

    return MIN(limit, NEAR_DOUBLING + (s->past.n < SHORT_BASELINE ? 0 : side->worst_ahead));
}

/* The mean distance from @cost to the two nearest places where the series has been. */
static double distance_from_past(const BcLevel *past, double cost)
{
    double first = fabs(cost), second = first;

    for (size_t i = 0; i < past->n; i++) {
        double distance = fabs(cost - past->strays[i]);

        second = MIN(second, MAX(first, distance));
        first = MIN(first, distance);
    }
    return (first + second) / 2;
}

/* Whether the head's runs lie in a mode that the series is known to visit. */
static bool is_familiar(const Series *s, double limit)
{
    double distances = distance_from_past(&s->past, s->low) + distance_from_past(&s->past, s->high);

    return distances / 2 <= FAMILIAR * limit;
}

/* The latest commit may hold a step that has yet to show as one, so it must be cleared too. */
static bool clears(const Side *side, double moved, double limit)
{
    const BcLevel *past = &side->series->past;

    return moved > limit && moved - side->sign * past->strays[past->n - 1] > limit / 2;
}

static bool convicts(const Side *side, double limit)
{
    bool doubled = side->series->past.n < SHORT_BASELINE && side->agreed > NEAR_DOUBLING;

    return clears(side, side->agreed, limit) && (doubled || !is_familiar(side->series, limit));
}

/* A commit far faster than the level was either lucky or sped up, and the head may undo that. */
static bool may_undo_speed_up(const Side *side)
{
    const BcLevel *past = &side->series->past;
    double latest = past->strays[past->n - 1];

    return MIN(-latest, side->agreed - latest) > 2 * BC_LARGE_MOVE;
}

static void doubt(const Side *side, double patient)
{
    const Series *s = side->series;
    BcJudgement *j = s->judgement;

    if (s->middle > patient && (side->agreed > patient || !is_familiar(s, patient))) {
        j->verdict = BC_VERDICT_UNSURE;
        j->stubborn = side->agreed > BC_LARGE_MOVE;
    } else if (may_undo_speed_up(side)) {
        j->verdict = BC_VERDICT_UNSURE;
        j->stubborn = true;
        j->base = s->scale.reference;
    }
}

static void judge_side(const Side *side, const Suite *suite)
{
    const Series *s = side->series;
    BcJudgement *j = s->judgement;
    double limit = limit_of(side, suite, s->runs), moved = side->sign * s->middle;
    double patient = limit_of(side, suite, MAX(s->runs, PATIENCE));
    bool slower = side->sign > 0;

    if (slower)
        j->resolution = fabs(bc_cost_change(s->scale, limit));
    if (convicts(side, limit))
        j->verdict = slower ? BC_VERDICT_REGRESSED : BC_VERDICT_IMPROVED;
    else if (moved > patient && !clears(side, moved, patient))
        j->base = s->scale.reference;
    else if (slower)
        doubt(side, patient);
}

/* Series beyond their own limits excuse no other, so a slowdown of the whole suite still fails. */
static Suite survey(const Side *sides, size_t n)
{
    Suite suite = { .breadth = pow((double)MAX(n, SMALL_SUITE) / USUAL_SUITE, 0.2) };
    g_autofree double *amounts = g_new(double, n);

    if (n < SMALL_SUITE)
        return suite;
    for (size_t i = 0; i < n; i++)
        amounts[i] = sides[i].series->scatter;
    suite.scatter = bc_quantile(amounts, n, 0.75);
    for (size_t i = 0; i < n; i++) {
        bool within = sides[i].agreed < limit_of(&sides[i], &suite, sides[i].series->runs);

        amounts[i] = within ? MAX(sides[i].agreed, 0) : 0;
    }
    suite.company = bc_quantile(amounts, n, 0.75);
    return suite;
}

static void judge_learned(const Series *series, size_t n, double sign)
{
    g_autofree Side *sides = g_new(Side, n);

    for (size_t i = 0; i < n; i++)
        sides[i] = side_of(&series[i], sign);

    Suite suite = survey(sides, n);

    for (size_t i = 0; i < n; i++)
        judge_side(&sides[i], &suite);
}

/* For exact metrics and explicit thresholds. */
static void judge_fixed(const BcEvidence *e, BcJudgement *j)
{
    double sign = e->better == BC_BETTER_HIGHER ? -1 : 1;
    double limit = MAX(e->threshold, 0) * fabs(j->base);
    size_t slower = 0, faster = 0, quorum = e->n_head - dissent(e->n_head);

    for (size_t i = 0; i < e->n_head; i++) {
        slower += sign * (e->head[i] - j->base) > limit;
        faster += sign * (j->base - e->head[i]) > limit;
    }
    j->resolution = MAX(e->threshold, 0);
    if (slower >= quorum)
        j->verdict = BC_VERDICT_REGRESSED;
    else if (faster >= quorum)
        j->verdict = BC_VERDICT_IMPROVED;
    else if (sign * (j->head - j->base) > limit)
        j->verdict = BC_VERDICT_UNSURE;
}

void bc_judge(const BcEvidence *series, size_t n, BcJudgement *judgements)
{
    g_autofree Series *learned = g_new(Series, n);
    size_t n_learned = 0;

    for (size_t i = 0; i < n; i++) {
        const BcEvidence *e = &series[i];
        BcJudgement *j = &judgements[i];
        Series s = { .judgement = j };

        *j = (BcJudgement){ BC_VERDICT_UNCHANGED, e->past[e->n_past - 1],
                            bc_median(e->head, e->n_head), NAN, false };
        if (e->exact)
            judge_fixed(e, j);
        if (e->exact || j->base == 0)
            continue;

        describe_past(&s, e);
        describe_head(&s, e);
        /* A threshold counts from the level or the latest commit, whichever is nearer. */
        if (e->threshold < 0 || fabs(s.middle) < fabs(s.middle + s.past.level))
            j->base = bc_cost_value(s.scale, s.past.level);
        if (e->threshold < 0)
            learned[n_learned++] = s;
        else
            judge_fixed(e, j);
    }
    judge_learned(learned, n_learned, 1);
    judge_learned(learned, n_learned, -1);
}
