#include "report/analysis/trend.h"

#include <math.h>

#include "report/analysis/stats.h"
#include "report/analysis/steps.h"

#define LEAST_DRIFT 0.02
#define DRIFT_SCORE 3.7
#define FIXED_SHARE 0.75 /* of a change, that must be gone again */

enum { LEVEL_REACH = 12, BAND_POINTS = 200 };

const char *const bc_change_kind_names[] = { "step", "drift", NULL };
const char *const bc_change_status_names[] = { "open",     "accepted", "fixed",
                                               "improved", "neutral",  NULL };

typedef struct {
    const BcSeries *series;
    double *values, *costs;
    guint n;
    GArray *changes;
} Analysis;

static double *values_of(const BcSeries *series)
{
    double *values = g_new(double, series->points->len);

    for (guint i = 0; i < series->points->len; i++)
        values[i] = bc_series_point(series, i)->value;
    return values;
}

static void add_change(Analysis *a, BcChangeKind kind, guint from, guint to, double before,
                       double after)
{
    BcChange change = { .series = a->series, .kind = kind, .from = from, .to = to };

    change.before = before;
    change.after = after;
    change.change = before != 0 ? after / before - 1 : NAN;
    g_array_append_val(a->changes, change);
}

/* Drift parts the first third of a stretch between steps from its last third. */
static void find_drift(Analysis *a, guint from, guint to)
{
    guint third = MIN((to - from) / 3, BC_STEP_SIDE), end = (third + 2) / 3;

    if (third == 0 ||
        fabs(bc_rank_score(a->costs + from, third, a->costs + to - third, third)) < DRIFT_SCORE)
        return;

    double before = bc_median(a->values + from, end), after = bc_median(a->values + to - end, end);
    double lasting = bc_median(a->costs + to - third, third) - bc_median(a->costs + from, third);

    if (fabs(lasting) >= LEAST_DRIFT)
        add_change(a, BC_CHANGE_DRIFT, from, to - 1, before, after);
}

static void find_changes(Analysis *a)
{
    g_autoptr(GArray) ends = bc_find_steps(a->costs, a->n);
    guint from = 0;

    g_array_append_val(ends, a->n);
    for (guint i = 0; i < ends->len; i++) {
        guint at = g_array_index(ends, guint, i);

        find_drift(a, from, at);
        if (at < a->n) {
            guint left = MIN(at - from, BC_STEP_SIDE / 2);
            guint right = MIN(g_array_index(ends, guint, i + 1) - at, BC_STEP_SIDE / 2);

            add_change(a, BC_CHANGE_STEP, at - 1, at, bc_median(a->values + at - left, left),
                       bc_median(a->values + at, right));
        }
        from = at;
    }
}

static void find_exact_changes(Analysis *a)
{
    for (guint i = 1; i < a->n; i++)
        if (a->values[i] != a->values[i - 1])
            add_change(a, BC_CHANGE_STEP, i - 1, i, a->values[i - 1], a->values[i]);
}

/* Goes back in time, knowing the best level that the series has held since. */
static void set_statuses(const Analysis *a)
{
    BcBetter better = a->series->measure.better;
    double sign = better == BC_BETTER_HIGHER ? -1 : 1, best = INFINITY;

    for (guint i = a->changes->len; i-- > 0;) {
        BcChange *change = &g_array_index(a->changes, BcChange, i);
        double worse = sign * (change->after - change->before);

        if (better == BC_BETTER_UNKNOWN)
            change->status = BC_CHANGE_NEUTRAL;
        else if (worse <= 0)
            change->status = BC_CHANGE_IMPROVED;
        else if (best <= sign * change->after - FIXED_SHARE * worse)
            change->status = BC_CHANGE_FIXED;
        best = MIN(best, sign * change->after);
    }
}

/* Writes the levels of the points from @first on. */
static void fit_levels(const GArray *changes, const double *values, guint first, guint n,
                       double *levels)
{
    guint from = first;

    for (guint i = 0; i <= changes->len; i++) {
        const BcChange *change = i < changes->len ? &g_array_index(changes, BcChange, i) : NULL;
        guint to = change ? change->to : n;

        if (to > from && (!change || change->kind == BC_CHANGE_STEP)) {
            bc_running_median(values + from, to - from, LEVEL_REACH, levels + from - first);
            from = to;
        }
    }
}

static void measure_band(BcTrend *trend, const Analysis *a)
{
    guint n = MIN(a->n, BAND_POINTS), first = a->n - n;
    double ratios[BAND_POINTS];

    fit_levels(a->changes, a->values, first, a->n, ratios);
    for (guint i = 0; i < n; i++)
        ratios[i] = ratios[i] != 0 ? a->values[first + i] / ratios[i] : 1;
    trend->low = bc_quantile(ratios, n, 0.05);
    trend->high = bc_quantile(ratios, n, 0.95);
    trend->noise = (trend->high - trend->low) / 2;
}

BcTrend *bc_trend_new(const BcSeries *series)
{
    BcTrend *trend = g_new0(BcTrend, 1);
    g_autofree double *values = values_of(series);
    g_autofree double *costs = g_new(double, series->points->len);
    Analysis a = { .series = series, .values = values, .costs = costs, .n = series->points->len };
    double reference = 1;

    trend->series = series;
    a.changes = trend->changes = g_array_new(false, false, sizeof(BcChange));
    for (guint i = 0; i < a.n; i++)
        reference = values[i] != 0 ? values[i] : reference;

    for (guint i = 0; i < a.n; i++)
        costs[i] = bc_cost(bc_scale(reference, BC_BETTER_LOWER), values[i]);

    if (series->measure.exact)
        find_exact_changes(&a);
    else
        find_changes(&a);
    set_statuses(&a);
    measure_band(trend, &a);
    return trend;
}

void bc_trend_free(BcTrend *trend)
{
    g_array_unref(trend->changes);
    g_free(trend);
}

double *bc_trend_levels(const BcTrend *trend, const BcSeries *series)
{
    g_autofree double *values = values_of(series);
    double *levels = g_new(double, series->points->len);

    fit_levels(trend->changes, values, 0, series->points->len, levels);
    return levels;
}

const char *bc_change_commit(const BcHistory *history, const BcChange *change, guint point)
{
    return history->commits->pdata[bc_series_point(change->series, point)->position];
}
