/* Collects what a reader hands in, into records. */
#include "store/readers/reading.h"

#include "store/limits.h"
#include "store/units.h"

#include <math.h>
#include <string.h>

static guint hash_run(gconstpointer data)
{
    const BcRecord *record = data;

    return (bc_cell_hash(&record->cell) * 31 + g_direct_hash(record->commit)) * 31 +
           g_direct_hash(record->label);
}

static gboolean equal_runs(gconstpointer a, gconstpointer b)
{
    const BcRecord *left = a, *right = b;

    return bc_cell_equal(&left->cell, &right->cell) && left->commit == right->commit &&
           left->label == right->label;
}

static bool check_name(BcReading *reading, const char *name)
{
    if (name && strlen(name) > BC_MAX_NAME_BYTES)
        bc_reading_fail(reading, "'%.40s...' is longer than the limit of %d bytes; shorten it",
                        name, BC_MAX_NAME_BYTES);
    else if (name && !g_utf8_validate(name, -1, NULL))
        bc_reading_fail(reading, "'%s' is not UTF-8 text; save the file as UTF-8", name);
    return !reading->error;
}

/* Histories repeat one run's names on thousands of rows, and comparing is cheaper than interning.
 */
static const char *intern_unless_same(BcReading *reading, const char *text, const char *last)
{
    if (!text || !*text)
        return NULL;
    if (last && strcmp(text, last) == 0)
        return last;
    return check_name(reading, text) ? bc_intern(text) : NULL;
}

BcRecord *bc_reading_select(BcReading *reading, BcRunKey key)
{
    static const BcRecord none;
    const BcRecord *last = reading->record ? reading->record : &none;
    const BcRecord run = {
        .cell.suite = intern_unless_same(reading, key.suite, last->cell.suite),
        .cell.variant = intern_unless_same(reading, key.variant, last->cell.variant),
        .cell.testbed = intern_unless_same(reading, key.testbed, last->cell.testbed),
        .commit = intern_unless_same(reading, key.commit, last->commit),
        .label = intern_unless_same(reading, key.label, last->label),
    };

    if (!reading->records_by_key)
        reading->records_by_key = g_hash_table_new(hash_run, equal_runs);
    reading->record = g_hash_table_lookup(reading->records_by_key, &run);
    if (reading->record)
        return reading->record;

    if (reading->records->len == BC_MAX_RUNS_IN_FILE)
        bc_reading_fail(reading, "more runs than the limit of %d; split the file",
                        BC_MAX_RUNS_IN_FILE);
    reading->record = bc_record_new();
    reading->record->cell = run.cell;
    reading->record->commit = run.commit;
    reading->record->label = run.label;
    g_ptr_array_add(reading->records, reading->record);
    g_hash_table_add(reading->records_by_key, reading->record);
    return reading->record;
}

static bool is_fit(const char *text)
{
    return text && strlen(text) <= BC_MAX_NAME_BYTES && g_utf8_validate(text, -1, NULL);
}

void bc_reading_set_fact(BcReading *reading, const char *fact, const char *text)
{
    if (is_fit(fact) && is_fit(text))
        bc_record_set_fact(reading->record, fact, text);
}

void bc_reading_set_date(BcReading *reading, const char *iso8601)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) date = iso8601 ? g_date_time_new_from_iso8601(iso8601, utc) : NULL;

    if (date)
        reading->record->started = MAX(g_date_time_to_unix(date), 0) * G_USEC_PER_SEC;
}

const char *bc_gpu_testbed(const char *backend, const char *model)
{
    if (!model || !*model)
        return NULL;

    bool amd = strstr(model, "AMD") || strstr(model, "Radeon") || strstr(model, "Instinct");
    g_autofree char *lower = g_ascii_strdown(backend ? backend : amd ? "hip" : "cuda", -1);

    return bc_testbed_name(g_str_equal(lower, "rocm") ? "hip" : lower, model, NULL, 0);
}

static const BcUnit *find_unit(BcReading *reading, const char *spelling)
{
    if (!spelling)
        spelling = reading->options->unit ? reading->options->unit : "";

    BcUnit *unit = g_hash_table_lookup(reading->units, spelling);

    if (!unit && check_name(reading, spelling)) {
        unit = g_new(BcUnit, 1);
        *unit = bc_unit_parse(spelling);
        g_hash_table_insert(reading->units, g_strdup(spelling), unit);
    }
    return unit;
}

static BcBetter find_direction(const BcReading *reading, const BcValue *value, const BcUnit *unit)
{
    if (value->better)
        return value->better;
    return value->extra ? unit->better : bc_unit_direction(unit, reading->options->better);
}

static BcResult *find_result(BcReading *reading, const BcValue *value, const BcUnit *unit)
{
    BcRecord *record =
        reading->record ? reading->record : bc_reading_select(reading, (BcRunKey){ 0 });
    guint known = record->results->len;

    if (!value->benchmark || !*value->benchmark || !value->metric || !*value->metric) {
        bc_reading_fail(reading, "a result has no name; give it one");
        return NULL;
    }

    BcResult *result = bc_record_ensure(record, value->benchmark, value->metric);

    /* One name in two units is two metrics, not two samples. */
    if (result->n_samples > 0 && !value->status && result->measure.unit != unit->base) {
        g_autofree char *metric =
            g_strdup_printf("%s (%s)", value->metric, unit->base ? unit->base : "no unit");

        result = bc_record_ensure(record, value->benchmark, metric);
    }
    if (result->n_samples == 0) {
        result->measure.unit = unit->base;
        result->measure.better = find_direction(reading, value, unit);
        result->measure.gated = !value->extra;
    }
    if (record->results->len > BC_MAX_RESULTS)
        bc_reading_fail(reading, "more series than the limit of %d for a run; split the suite",
                        BC_MAX_RESULTS);
    if (record->results->len > known && check_name(reading, value->benchmark))
        check_name(reading, value->metric);
    if (value->main)
        g_hash_table_add(reading->mains, result);
    return reading->error ? NULL : result;
}

static void add_number(BcResult *result, double number, BcBasis basis)
{
    if (result->status == BC_STATUS_SKIPPED) {
        result->status = BC_STATUS_OK;
        result->note = NULL;
    }
    if (result->n_samples == 0 || basis < result->basis) {
        result->n_samples = 0;
        result->basis = basis;
    }
    if (basis == result->basis)
        bc_result_add_sample(result, number);
}

static const char *intern_note(const char *note)
{
    g_autofree char *valid =
        g_utf8_make_valid(note, (gssize)MIN(strlen(note), BC_MAX_NAME_BYTES / 4));

    return bc_intern(valid);
}

BcResult *bc_reading_add(BcReading *reading, BcValue value)
{
    const BcUnit *unit = reading->error ? NULL : find_unit(reading, value.unit);

    if (!unit)
        return NULL;

    double number = bc_unit_to_base(unit, value.value);

    if (!value.status && !isfinite(number)) {
        bc_reading_warn(reading, "%.200s of %.200s is not a finite number%s",
                        value.metric ? value.metric : "", value.benchmark ? value.benchmark : "",
                        value.extra ? ", and is left out" : "");
        if (value.extra)
            return NULL;
        value.status = BC_STATUS_FAILED;
        value.note = "its value is not a finite number";
    }

    BcResult *result = find_result(reading, &value, unit);

    if (!result)
        return NULL;
    if (value.status == BC_STATUS_OK)
        add_number(result, number, value.basis);
    else if (value.status == BC_STATUS_FAILED || (!result->status && result->n_samples == 0))
        result->status = value.status;
    if (value.note && value.status == result->status)
        result->note = intern_note(value.note);

    if (reading->options->matches && value.status == BC_STATUS_OK) {
        BcMatch match = { bc_reading_line_number(reading), result->measure.benchmark,
                          result->measure.metric, unit->base, number };

        g_array_append_val(reading->options->matches, match);
    }
    return result;
}

void bc_reading_expect_new(BcReading *reading, const char *benchmark, const char *metric)
{
    const BcResult *result =
        reading->record ? bc_record_find(reading->record, benchmark, metric) : NULL;

    if (result && result->n_samples > 0)
        bc_reading_warn(reading,
                        "%s appears again, and is not a repetition; the values are pooled until "
                        "each benchmark has a name of its own",
                        benchmark);
}

/* Until here, `gated` marks the candidates. The reader's choice wins, then a time, then an only
 * one. */
static void choose_gated(const BcReading *reading, BcRecord *record)
{
    typedef struct {
        BcResult *best;
        int rank;
        guint candidates;
    } Choice;

    g_autoptr(GHashTable) by_benchmark = g_hash_table_new(NULL, NULL);
    g_autofree Choice *choices = g_new0(Choice, record->results->len);
    const char *seconds = bc_intern("s");

    for (guint i = 0; i < record->results->len; i++) {
        BcResult *result = record->results->pdata[i];

        if (!result->measure.gated)
            continue;

        Choice *choice = g_hash_table_lookup(by_benchmark, result->measure.benchmark);
        int rank =
            g_hash_table_contains(reading->mains, result) ? 2 : result->measure.unit == seconds;

        if (!choice) {
            choice = &choices[i];
            g_hash_table_insert(by_benchmark, (gpointer)result->measure.benchmark, choice);
        }
        if (choice->candidates++ == 0 || rank > choice->rank)
            *choice = (Choice){ result, rank, choice->candidates };
        result->measure.gated = false;
    }
    for (const Choice *choice = choices; choice < choices + record->results->len; choice++)
        if (choice->rank > 0 || choice->candidates == 1)
            choice->best->measure.gated = choice->best->measure.better != BC_BETTER_UNKNOWN;
}

/* Returns whether anything was measured. */
static bool settle_values(BcRecord *record)
{
    bool measured = false;

    for (guint i = 0; i < record->results->len; i++) {
        BcResult *result = record->results->pdata[i];

        if (result->status == BC_STATUS_OK) {
            result->value = bc_median(result->samples, result->n_samples);
            measured = true;
        }
        if (result->status != BC_STATUS_OK || result->basis != BC_BASIS_SAMPLES) {
            g_clear_pointer(&result->samples, g_free);
            result->n_samples = 0;
        }
    }
    return measured;
}

GPtrArray *bc_reading_finish(BcReading *reading, GError **error)
{
    bool measured = false;

    if (reading->error) {
        g_propagate_error(error, g_steal_pointer(&reading->error));
        return NULL;
    }
    if (reading->records->len == 0)
        bc_reading_select(reading, (BcRunKey){ 0 });
    for (guint i = 0; i < reading->records->len; i++) {
        choose_gated(reading, reading->records->pdata[i]);
        measured |= settle_values(reading->records->pdata[i]);
    }
    for (guint i = 0; i < reading->records->len; i++) {
        BcRecord *record = reading->records->pdata[i];

        /* In a history, only the run that was being read is at fault. */
        if (record->commit && record != reading->record)
            continue;
        record->outcome = reading->outcome || measured ? reading->outcome : BC_OUTCOME_NO_RESULTS;
        record->message = reading->message;
    }
    return g_steal_pointer(&reading->records);
}
