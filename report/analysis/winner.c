/*
 * The race within one contest. The sweep only orders the field: the winner is judged by full
 * measurements made afterwards, so the luck that made it a finalist does not count twice.
 */
#include "report/analysis/stats.h"
#include "report/analysis/tuning.h"

#include <math.h>

#define CONFIRMATIONS 2 /* full measurements that a winner needs */
#define FEWEST_FINALISTS 4
#define DOUBT 2.0          /* standard errors by which an estimate may be off */
#define INDIFFERENCE 0.005 /* a gain that is not worth another round */
#define NOISY 0.02         /* above this, the sweep's order is not to be trusted */
#define QUIET_ROUNDS 3
#define NOISY_ROUNDS 8

typedef struct {
    BcCandidate *candidate;
    guint position, runs;
    double cost;
} Runner;

double bc_candidate_value(const BcCandidate *candidate)
{
    const GArray *values = candidate->values;

    if (candidate->status)
        return NAN;
    return values->len ? bc_median((const double *)values->data, values->len) : candidate->rough;
}

static double cost_of(const BcContest *contest, double value)
{
    return bc_cost(bc_scale(1, contest->measure.better), value);
}

static double typical_cost(const BcCandidate *candidate)
{
    return bc_median((const double *)candidate->costs->data, candidate->costs->len);
}

static double newest_cost(const BcContest *contest, const BcCandidate *candidate)
{
    return cost_of(contest, g_array_index(candidate->values, double, candidate->values->len - 1));
}

/*
 * A whole process can be several percent slow, and not every candidate is in every one. Those that
 * ran before show its level. Cells never share a process, so between them it stays noise.
 */
void bc_contest_end_process(BcContest *contest)
{
    const BcCandidate *first = contest->candidates->pdata[0];
    g_autofree double *changes = g_new(double, contest->candidates->len);
    bool one_cell = true;
    size_t n = 0;

    for (guint i = 0; i < contest->candidates->len; i++) {
        const BcCandidate *candidate = contest->candidates->pdata[i];

        one_cell &= bc_cell_equal(&candidate->cell, &first->cell);
        if (candidate->costs->len > 0 && candidate->costs->len < candidate->values->len)
            changes[n++] = newest_cost(contest, candidate) - typical_cost(candidate);
    }

    double level = one_cell && n > 0 ? bc_median(changes, n) : 0;

    contest->levels += one_cell && n > 0;
    for (guint i = 0; i < contest->candidates->len; i++) {
        BcCandidate *candidate = contest->candidates->pdata[i];

        if (candidate->costs->len < candidate->values->len)
            g_array_append_vals(candidate->costs,
                                &(double){ newest_cost(contest, candidate) - level }, 1);
    }
}

/* What a full measurement costs above a rough one. */
static double find_offset(const BcContest *contest)
{
    g_autofree double *offsets = g_new(double, contest->candidates->len);
    size_t n = 0;

    for (guint i = 0; i < contest->candidates->len; i++) {
        const BcCandidate *candidate = contest->candidates->pdata[i];

        if (!candidate->status && candidate->values->len && !isnan(candidate->rough))
            offsets[n++] = typical_cost(candidate) - cost_of(contest, candidate->rough);
    }
    return n ? bc_median(offsets, n) : 0;
}

static int compare_costs(gconstpointer a, gconstpointer b)
{
    const Runner *left = a, *right = b;

    return (left->cost > right->cost) - (left->cost < right->cost);
}

/* The sound candidates as Runner, best first. */
static GArray *rank(const BcContest *contest)
{
    GArray *field = g_array_new(FALSE, FALSE, sizeof(Runner));
    double offset = find_offset(contest);

    for (guint i = 0; i < contest->candidates->len; i++) {
        BcCandidate *candidate = contest->candidates->pdata[i];
        double value = bc_candidate_value(candidate);
        guint runs = candidate->values->len;

        if (!isnan(value))
            g_array_append_vals(
                field,
                &(Runner){ candidate, i, runs,
                           runs ? typical_cost(candidate) : cost_of(contest, value) + offset },
                1);
    }
    g_array_sort(field, compare_costs);
    return field;
}

static const Runner *find_leader(const GArray *field)
{
    for (guint i = 0; i < field->len; i++)
        if (g_array_index(field, Runner, i).runs)
            return &g_array_index(field, Runner, i);
    return NULL;
}

/* Results that no sweep of ours picked are taken as they are. */
static const Runner *find_winner(const GArray *field)
{
    for (guint i = 0; i < field->len; i++) {
        const Runner *runner = &g_array_index(field, Runner, i);

        if (runner->runs >= (isnan(runner->candidate->rough) ? 1 : CONFIRMATIONS))
            return runner;
    }
    return NULL;
}

const BcCandidate *bc_contest_winner(const BcContest *contest)
{
    g_autoptr(GArray) field = rank(contest);
    const Runner *winner = find_winner(field);

    return winner ? winner->candidate : NULL;
}

double *bc_contest_losses(const BcContest *contest)
{
    g_autoptr(GArray) field = rank(contest);
    const Runner *winner = find_winner(field);
    double *losses = g_new(double, contest->candidates->len);

    for (guint i = 0; i < contest->candidates->len; i++)
        losses[i] = NAN;
    for (guint i = 0; winner && i < field->len; i++) {
        const Runner *runner = &g_array_index(field, Runner, i);

        losses[runner->position] = expm1(runner->cost - winner->cost);
    }
    return losses;
}

/* The standard deviation of one measurement, from how the finalists' own values differ. */
static double find_noise(const BcContest *contest, const GArray *field)
{
    double offset = find_offset(contest), squares = 0, freedom = -1.0 - contest->levels;

    for (guint i = 0; i < field->len; i++) {
        const Runner *runner = &g_array_index(field, Runner, i);
        const BcCandidate *candidate = runner->candidate;
        double sum = 0, n = 0;

        for (guint k = 0; k < runner->runs + !isnan(candidate->rough); k++, n++) {
            double cost = k < runner->runs ? g_array_index(candidate->costs, double, k)
                                           : cost_of(contest, candidate->rough) + offset;

            sum += cost - runner->cost;
            squares += (cost - runner->cost) * (cost - runner->cost);
        }
        squares -= sum * sum / n;
        freedom += n - 1;
    }
    return sqrt(MAX(squares, 0) / MAX(freedom, 1));
}

/* How many may run in @round, counted from 0. In all, a quiet contest repeats about a third. */
static guint count_places(guint field, guint round, double noise)
{
    if (round == 0)
        return MAX(FEWEST_FINALISTS, field / 8);
    if (noise > NOISY)
        return round < NOISY_ROUNDS ? MAX(FEWEST_FINALISTS, field >> round) : 1;
    return round < QUIET_ROUNDS ? MAX(FEWEST_FINALISTS - round, field / 6 >> round) : 1;
}

static bool may_overtake(const Runner *runner, const Runner *leader, double noise)
{
    double error = noise * sqrt(1.0 / MAX(runner->runs, 1) + 1.0 / leader->runs);

    return runner->cost - leader->cost < MAX(DOUBT * error - INDIFFERENCE, 0);
}

GPtrArray *bc_contest_next(const BcContest *contest)
{
    g_autoptr(GArray) field = rank(contest);
    const Runner *leader = find_leader(field);
    GPtrArray *next = g_ptr_array_new();
    double noise = find_noise(contest, field);
    guint round = 0;

    for (guint i = 0; i < field->len; i++)
        round = MAX(round, g_array_index(field, Runner, i).runs);

    guint rivals = count_places(field->len, round, noise) - (leader != NULL);
    bool unconfirmed = leader && leader->runs < CONFIRMATIONS;

    for (guint i = 0; i < field->len; i++) {
        const Runner *runner = &g_array_index(field, Runner, i);
        bool has_place = next->len < rivals && (!leader || may_overtake(runner, leader, noise));

        /* A confirmation needs a rival beside it, however clear the lead looks. */
        if (runner != leader && (has_place || (unconfirmed && next->len == 0)))
            g_ptr_array_add(next, runner->candidate);
    }
    if (leader && (next->len > 0 || unconfirmed))
        g_ptr_array_add(next, leader->candidate);
    return next;
}
