/* Turns a commit's pooled results and their baseline into rows. */
#include "report/analysis/compare.h"

#include "report/analysis/coverage.h"
#include "report/analysis/level.h"
#include "report/analysis/machine.h"
#include "report/analysis/pool.h"
#include "report/analysis/remarks.h"
#include "report/analysis/rounds.h"
#include "store/units.h"

#include <math.h>

/* A fleet that mixes two drivers has both among this many commits. */
#define RECENT_COMMITS 8

const char *const bc_verdict_names[] = { "regressed", "failed",  "unsure", "accepted",  "improved",
                                         "missing",   "skipped", "new",    "unchanged", NULL };
const char *const bc_overall_names[] = { "pass", "regression", "broken", NULL };

/* Series that the rule judges together. */
typedef struct {
    GArray *evidence; /* of BcEvidence */
    GArray *rows;     /* of guint: where each one's row is */
    GPtrArray *pasts; /* owns their past values */
} Batch;

static Batch new_batch(void)
{
    return (Batch){ g_array_new(false, false, sizeof(BcEvidence)),
                    g_array_new(false, false, sizeof(guint)),
                    g_ptr_array_new_with_free_func(g_free) };
}

static void clear_batch(Batch *batch)
{
    g_array_unref(batch->evidence);
    g_array_unref(batch->rows);
    g_ptr_array_unref(batch->pasts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, clear_batch)

static const BcRecord *run_of(const BcHistory *baseline, const BcPoint *point)
{
    return baseline->runs->pdata[point->run];
}

/* The first point whose software is that of the last. */
static size_t level_start(const BcHistory *baseline, const BcPoint *points, size_t n)
{
    size_t first = 0;

    while (!bc_record_same_software(run_of(baseline, &points[first]),
                                    run_of(baseline, &points[n - 1])))
        first++;
    return first;
}

static bool software_is_new(const BcHistory *baseline, const BcPoint *points, size_t from, size_t n,
                            const BcRecord *head)
{
    for (size_t i = MAX(from, n - MIN(n, RECENT_COMMITS)); i < n; i++)
        if (bc_record_same_software(run_of(baseline, &points[i]), head))
            return false;
    return true;
}

static const BcResult *find_base_run(const BcCompareInput *input, const BcRow *row)
{
    const BcRecord *last = run_of(input->baseline, bc_series_last(row->past));

    for (guint i = 0; input->base_runs && i < input->base_runs->len; i++) {
        const BcRecord *record = input->base_runs->pdata[i];

        if (record == last || (record->id && record->id == last->id))
            return bc_record_find(record, row->measure.benchmark, row->measure.metric);
    }
    return NULL;
}

static BcEvidence *add_evidence(Batch *batch, const BcPooled *head, const BcRow *row,
                                double threshold, guint position)
{
    size_t n = row->past ? MIN(row->past->points->len, BC_BASELINE_COMMITS) : 1;
    double *past = g_new0(double, n);
    const BcEvidence evidence = {
        .past = past,
        .n_past = n,
        .level_from = n - 1,
        .head = (const double *)head->values->data,
        .n_head = head->values->len,
        .head_run = head->latest,
        .better = row->measure.better == BC_BETTER_HIGHER ? BC_BETTER_HIGHER : BC_BETTER_LOWER,
        .exact = row->measure.exact,
        .threshold = threshold,
    };

    if (row->past)
        bc_series_latest(row->past, past, n);
    g_ptr_array_add(batch->pasts, past);
    g_array_append_val(batch->rows, position);
    g_array_append_val(batch->evidence, evidence);
    return &g_array_index(batch->evidence, BcEvidence, batch->evidence->len - 1);
}

static bool is_constant(const double *values, size_t n)
{
    for (size_t i = 1; i < n; i++)
        if (values[i] != values[0])
            return false;
    return true;
}

/* A size or a count that has never varied needs no history to show its noise. */
static bool looks_exact(const BcEvidence *evidence, const BcRow *row)
{
    const BcResult *run = evidence->head_run;

    return bc_unit_is_count(row->measure.unit) && is_constant(evidence->past, evidence->n_past) &&
           is_constant(evidence->head, evidence->n_head) &&
           is_constant(run->samples, run->n_samples);
}

static void rest_on_history(const BcCompareInput *input, const BcPooled *head, BcEvidence *evidence,
                            BcRow *row)
{
    size_t n = evidence->n_past;
    const BcPoint *points = bc_series_last(row->past) + 1 - n;

    evidence->base_run = find_base_run(input, row);
    if (!evidence->exact && evidence->threshold < 0 && looks_exact(evidence, row)) {
        evidence->exact = true;
        evidence->threshold = BC_NOISE_FLOOR;
    }
    if (!input->pinned)
        evidence->level_from = level_start(input->baseline, points, n);
    row->new_environment =
        software_is_new(input->baseline, points, evidence->level_from, n, head->record);
}

/* The rule speaks where the rounds are too few, with today's base as the level. */
static void rest_on_rounds(Batch *batch, BcPairs *pairs, BcEvidence *evidence, BcRow *row)
{
    double *past = batch->pasts->pdata[batch->pasts->len - 1];

    past[evidence->n_past - 1] = bc_median(pairs->base, pairs->rounds);
    evidence->head = pairs->head;
    evidence->n_head = pairs->rounds;
    pairs->better = evidence->better;
    pairs->exact = evidence->exact;
    pairs->threshold = evidence->threshold;
    row->rounds = (guint)pairs->rounds;
    row->distance = 0;
}

static void apply_judgement(const BcCompareInput *input, const BcJudgement *judgement, BcRow *row)
{
    bool directed = row->measure.better != BC_BETTER_UNKNOWN;

    row->verdict = judgement->verdict;
    row->base = judgement->base;
    row->head = judgement->head;
    row->resolution = row->measure.gated ? judgement->resolution : NAN;
    row->change = row->base != 0 ? row->head / row->base - 1 : NAN;
    row->stubborn = judgement->stubborn;
    row->judged = !isnan(row->resolution);
    if (isnan(judgement->resolution) && row->head != row->base) {
        row->verdict = BC_VERDICT_NEW;
        row->note = bc_intern("its baseline is zero");
        return;
    }
    if (row->verdict == BC_VERDICT_UNCHANGED)
        return;
    if (!row->measure.gated && (row->verdict != BC_VERDICT_IMPROVED || !directed)) {
        row->verdict = BC_VERDICT_UNSURE;
        row->note = bc_intern(directed ? "not gated" : "not gated: its direction is unknown");
    } else if (row->verdict == BC_VERDICT_REGRESSED && row->new_environment && !input->pinned &&
               !row->measure.exact) {
        row->verdict = BC_VERDICT_UNSURE;
        row->note = bc_intern("the environment changed too");
    }
}

static void judge(const BcCompareInput *input, const Batch *batch, GArray *rows)
{
    g_autofree BcJudgement *judgements = g_new0(BcJudgement, batch->rows->len);

    if (batch->rows->len > 0)
        bc_judge((const BcEvidence *)batch->evidence->data, batch->evidence->len, judgements);
    for (guint i = 0; i < batch->rows->len; i++)
        apply_judgement(input, &judgements[i],
                        &g_array_index(rows, BcRow, g_array_index(batch->rows, guint, i)));
}

/* @all holds the pairs of the rows that have rounds, in their order. */
static void judge_rounds(const GArray *all, GArray *rows)
{
    static const BcVerdict verdicts[] = { [BC_PAIRED_SAME] = BC_VERDICT_UNCHANGED,
                                          [BC_PAIRED_SLOWER] = BC_VERDICT_REGRESSED,
                                          [BC_PAIRED_FASTER] = BC_VERDICT_IMPROVED };
    g_autofree BcPairedJudgement *judgements = g_new0(BcPairedJudgement, all->len);
    const BcPairedJudgement *next = judgements;

    bc_judge_pairs((const BcPairs *)all->data, all->len, judgements);
    for (guint i = 0; i < rows->len; i++) {
        BcRow *row = &g_array_index(rows, BcRow, i);

        if (row->rounds == 0)
            continue;

        g_autofree char *note = g_strdup_printf("%u %s with the base", row->rounds,
                                                row->rounds == 1 ? "round" : "rounds");

        row->base = next->base;
        row->head = next->head;
        row->change = row->base != 0 ? row->head / row->base - 1 : NAN;
        row->resolution = isnan(next->resolution) ? row->resolution : next->resolution;
        row->undecided = next->verdict == BC_PAIRED_UNDECIDED;
        row->note = bc_intern(note);
        if (!row->undecided && row->judged)
            row->verdict = verdicts[next->verdict];
        else if (row->verdict == BC_VERDICT_UNCHANGED && bc_row_slowdown(row) > 0)
            row->verdict = BC_VERDICT_UNSURE;
        next++;
    }
}

static BcRow start_row(const BcCompareInput *input, const BcCell *cell, const BcMeasure *measure,
                       BcVerdict verdict)
{
    BcRow row = { .cell = *cell, .measure = *measure, .own_metric = measure->gated };

    row.verdict = verdict;
    row.head = row.change = row.resolution = row.base = NAN;
    row.past = bc_history_find(input->baseline, cell, measure);
    if (row.past && input->pinned &&
        bc_series_last(row.past)->position + 1 != input->baseline->commits->len)
        row.past = NULL;
    if (row.past) {
        row.base = bc_series_last(row.past)->value;
        row.distance = input->distances ? input->distances[bc_series_last(row.past)->position] : 0;
    }
    return row;
}

static void add_head_rows(const BcCompareInput *input, GArray *rows)
{
    static const BcVerdict verdicts[] = { [BC_STATUS_OK] = BC_VERDICT_NEW,
                                          [BC_STATUS_SKIPPED] = BC_VERDICT_SKIPPED,
                                          [BC_STATUS_FAILED] = BC_VERDICT_FAILED };
    g_autoptr(GPtrArray) pooled = bc_pool(input->head, input->policy);
    g_autoptr(BcRounds) rounds = bc_rounds_new(input);
    g_autoptr(GArray) paired = g_array_new(false, false, sizeof(BcPairs));
    /* Metrics that cannot fail the run must not widen the limits of those that can. */
    g_auto(Batch) gated = new_batch();
    g_auto(Batch) shown = new_batch();

    for (guint i = 0; i < pooled->len; i++) {
        const BcPooled *head = pooled->pdata[i];
        BcRow row = start_row(input, &head->cell, &head->measure, verdicts[head->latest->status]);
        BcLimits limits = bc_policy_apply(input->policy, &row.cell, &row.measure);
        Batch *batch = row.measure.gated ? &gated : &shown;
        BcPairs pairs;

        row.report_only =
            row.verdict == BC_VERDICT_FAILED ? head->record->optional : limits.report_only;
        row.head = bc_pooled_value(head);
        row.observations = head->values->len;
        row.note = head->latest->note;
        if (!isnan(row.head) && row.measure.gated && bc_rounds_find(rounds, &row, &pairs)) {
            rest_on_rounds(batch, &pairs,
                           add_evidence(batch, head, &row, limits.threshold, rows->len), &row);
            g_array_append_val(paired, pairs);
        } else if (!isnan(row.head) && row.past) {
            rest_on_history(input, head,
                            add_evidence(batch, head, &row, limits.threshold, rows->len), &row);
        }
        g_array_append_val(rows, row);
    }
    judge(input, &gated, rows);
    judge(input, &shown, rows);
    judge_rounds(paired, rows);
}

/* For each cell that the head covers, the last baseline commit that ran all of it. */
static GHashTable *last_whole_runs(const BcCompareInput *input)
{
    GHashTable *commits = g_hash_table_new_full(bc_cell_hash, bc_cell_equal, g_free, NULL);

    for (guint i = input->baseline->runs->len; i-- > 0;) {
        const BcRecord *run = input->baseline->runs->pdata[i];
        const BcCell cell = bc_current_cell(input->policy, run);

        if (run->purpose == input->attempts && !run->filter &&
            run->outcome == BC_OUTCOME_COMPLETE && !g_hash_table_contains(commits, &cell) &&
            bc_cell_is_covered(input, &cell))
            g_hash_table_insert(commits, g_memdup2(&cell, sizeof cell), (gpointer)run);
    }
    return commits;
}

static void add_missing_rows(const BcCompareInput *input, GArray *rows)
{
    g_autoptr(GHashTable) last_whole = last_whole_runs(input);
    g_autoptr(GHashTable) present = bc_benchmarks_of(rows);

    for (guint i = 0; i < input->baseline->series->len; i++) {
        const BcSeries *series = input->baseline->series->pdata[i];
        const BcRecord *whole = g_hash_table_lookup(last_whole, &series->cell);

        if (!whole || run_of(input->baseline, bc_series_last(series))->commit != whole->commit)
            continue;

        const BcRow row = start_row(input, &series->cell, &series->measure, BC_VERDICT_MISSING);

        if (row.past && !g_hash_table_contains(present, &row))
            g_array_append_val(rows, row);
    }
}

BcComparison *bc_compare(const BcCompareInput *input)
{
    BcComparison *comparison = g_new0(BcComparison, 1);

    comparison->rows = g_array_new(false, false, sizeof(BcRow));
    comparison->problems = g_array_new(false, false, sizeof(BcProblem));
    comparison->differences = g_array_new(false, false, sizeof(BcDifference));
    comparison->notes = g_ptr_array_new_with_free_func(g_free);
    comparison->baseline = input->baseline;

    add_head_rows(input, comparison->rows);
    bc_weigh_machine(input, comparison);
    add_missing_rows(input, comparison->rows);
    bc_find_problems(input, comparison->problems);
    bc_add_remarks(input, comparison);
    bc_comparison_conclude(comparison);
    return comparison;
}

void bc_comparison_free(BcComparison *comparison)
{
    g_array_unref(comparison->rows);
    g_array_unref(comparison->problems);
    g_array_unref(comparison->differences);
    g_ptr_array_unref(comparison->notes);
    bc_history_free(comparison->baseline);
    g_free(comparison);
}
