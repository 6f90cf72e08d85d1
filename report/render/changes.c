#include "report/render/changes.h"

#include "report/render/series.h"

#include <math.h>

enum { MOST_ROWS = 30, NOISY_ROWS = 5 };

static guint position_of(const BcChange *change, guint point)
{
    return bc_series_point(change->series, point)->position;
}

/* Open ones come first, worst first; the others follow, newest first. */
static int compare_changes(gconstpointer a, gconstpointer b)
{
    const BcChange *left = *(BcChange *const *)a, *right = *(BcChange *const *)b;
    bool open = left->status == BC_CHANGE_OPEN;
    guint left_at = position_of(left, left->to), right_at = position_of(right, right->to);
    double left_size = fmin(fabs(left->change), INFINITY),
           right_size = fmin(fabs(right->change), INFINITY);

    if (open != (right->status == BC_CHANGE_OPEN))
        return open ? -1 : 1;
    if (!open && left_at != right_at)
        return left_at > right_at ? -1 : 1;
    return (left_size < right_size) - (left_size > right_size);
}

static GPtrArray *sorted_changes(GPtrArray *trends, guint *open)
{
    GPtrArray *changes = g_ptr_array_new();

    *open = 0;
    for (guint i = 0; i < trends->len; i++) {
        GArray *own = ((BcTrend *)trends->pdata[i])->changes;

        for (guint k = 0; k < own->len; k++) {
            g_ptr_array_add(changes, &g_array_index(own, BcChange, k));
            *open += g_array_index(own, BcChange, k).status == BC_CHANGE_OPEN;
        }
    }
    g_ptr_array_sort(changes, compare_changes);
    return changes;
}

/* The software that changed with a step, which is then a likelier cause than the commit. */
static char *software_note(const BcTimeline *timeline, const BcChange *change)
{
    g_autoptr(GArray) software = bc_timeline_software(timeline, change->series);

    for (guint i = 0; i < software->len; i++) {
        const BcSoftwareChange *one = &g_array_index(software, BcSoftwareChange, i);

        if (one->position > position_of(change, change->from) &&
            one->position <= position_of(change, change->to))
            return g_strdup_printf("%s changed to %s", one->fact, one->to);
    }
    return NULL;
}

static void write_change(BcPage *page, const BcTimeline *timeline, const BcChange *change,
                         bool many_cells)
{
    static const BcTone tones[BC_CHANGE_NEUTRAL + 1] = {
        [BC_CHANGE_OPEN] = BC_TONE_BAD, [BC_CHANGE_IMPROVED] = BC_TONE_GOOD
    };
    const BcMeasure *measure = &change->series->measure;
    guint at = position_of(change, change->to);
    const BcStop *stop = bc_timeline_stop(timeline, at);
    bool one_commit = stop->adjacent && position_of(change, change->from) + 1 == at;
    const char *from = bc_short_commit(bc_change_commit(timeline->history, change, change->from));
    const char *to = bc_short_commit(bc_change_commit(timeline->history, change, change->to));
    g_autofree char *software = change->reason ? NULL : software_note(timeline, change);
    const char *note = software ? software : change->reason;

    bc_page_cell(page, bc_page_measure(page, measure, measure->gated));
    bc_page_cell(page, many_cells ? bc_page_name(page, bc_cell_label(&change->series->cell)) : "");
    bc_page_cell(page, bc_page_value(page, change->before, measure->unit));
    bc_page_cell(page, bc_page_value(page, change->after, measure->unit));
    bc_page_cell(page, bc_page_change(page, change->change));
    bc_page_cell(page, bc_change_kind_names[change->kind]);
    bc_page_cell(page,
                 bc_page_name(page, one_commit ? to : bc_page_printf(page, "%s..%s", from, to)));
    bc_page_cell(page,
                 bc_page_tone(page, tones[change->status], bc_change_status_names[change->status]));
    bc_page_cell(page, bc_page_prose(page, !note && one_commit ? stop->subject : note));
}

static void write_changes(BcPage *page, const BcTimeline *timeline, GPtrArray *changes, guint most)
{
    static const char *const titles[] = { "Benchmark", "Suite",   "Before", "After", "Change",
                                          "Kind",      "Commits", "Status", "Note" };
    bool many_cells = bc_history_has_many_cells(timeline->history);

    bc_page_table(page);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        bc_page_column(page, titles[i], i >= 2 && i <= 4 ? BC_ALIGN_RIGHT : BC_ALIGN_LEFT);
    for (guint i = 0; i < MIN(changes->len, most); i++)
        write_change(page, timeline, changes->pdata[i], many_cells);
    if (changes->len > most)
        bc_page_line(page, "And %u more; `benchctl changes --all` lists them.",
                     changes->len - most);
}

static void write_remedy(BcPage *page, const BcTimeline *timeline, const BcChange *worst)
{
    const char *commit = bc_short_commit(bc_change_commit(timeline->history, worst, worst->to));

    bc_page_line(page, "If a slowdown is intended, accept it like this:");
    bc_page_commands(page, bc_page_accept_command(page, worst->series->measure.benchmark,
                                                  worst->change, 0, commit));
}

static int compare_noise(gconstpointer a, gconstpointer b)
{
    double left = (*(BcTrend *const *)a)->noise, right = (*(BcTrend *const *)b)->noise;

    return (left < right) - (left > right);
}

static GPtrArray *noisiest_first(GPtrArray *trends)
{
    GPtrArray *sorted = g_ptr_array_new();

    g_ptr_array_extend(sorted, trends, NULL, NULL);
    g_ptr_array_sort(sorted, compare_noise);
    return sorted;
}

static void write_noise(BcPage *page, const BcTimeline *timeline, guint most)
{
    g_autoptr(GPtrArray) sorted = noisiest_first(timeline->trends);
    bool many_cells = bc_history_has_many_cells(timeline->history);

    if (((BcTrend *)sorted->pdata[0])->noise == 0)
        return;
    bc_page_line(page,
                 "The noisiest series, and how far from their level nine in ten commits lie:");
    bc_page_table(page);
    bc_page_column(page, "Benchmark", BC_ALIGN_LEFT);
    bc_page_column(page, "Suite", BC_ALIGN_LEFT);
    bc_page_column(page, "From", BC_ALIGN_RIGHT);
    bc_page_column(page, "To", BC_ALIGN_RIGHT);
    for (guint i = 0; i < MIN(sorted->len, most); i++) {
        const BcTrend *trend = sorted->pdata[i];
        const BcSeries *series = trend->series;

        bc_page_cell(page, bc_page_measure(page, &series->measure, series->measure.gated));
        bc_page_cell(page, many_cells ? bc_page_name(page, bc_cell_label(&series->cell)) : "");
        bc_page_cell(page, bc_page_change(page, trend->low - 1));
        bc_page_cell(page, bc_page_change(page, trend->high - 1));
    }
}

static void write_csv(BcPage *page, const BcHistory *history, GPtrArray *changes)
{
    static const char *const titles[] = { "kind",  "previous", "commit", "before",
                                          "after", "change",   "status", "reason" };

    bc_page_table(page);
    bc_page_series_columns(page);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        bc_page_column(page, titles[i], BC_ALIGN_LEFT);
    for (guint i = 0; i < changes->len; i++) {
        const BcChange *change = changes->pdata[i];

        bc_page_series_cells(page, &change->series->cell, &change->series->measure);
        bc_page_cell(page, bc_change_kind_names[change->kind]);
        bc_page_cell(page, bc_page_name(page, bc_change_commit(history, change, change->from)));
        bc_page_cell(page, bc_page_name(page, bc_change_commit(history, change, change->to)));
        bc_page_cell(page, bc_page_value(page, change->before, NULL));
        bc_page_cell(page, bc_page_value(page, change->after, NULL));
        bc_page_cell(page, bc_page_change(page, change->change));
        bc_page_cell(page, bc_change_status_names[change->status]);
        bc_page_cell(page, bc_page_prose(page, change->reason));
    }
}

static char *render_json(const BcHistory *history, GPtrArray *changes, GPtrArray *trends)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    g_autoptr(GPtrArray) sorted = noisiest_first(trends);
    cJSON *steps = cJSON_AddArrayToObject(json, "changes");
    cJSON *drift = cJSON_AddArrayToObject(json, "drift");
    cJSON *noise = cJSON_AddArrayToObject(json, "noise");

    for (guint i = 0; i < changes->len; i++) {
        const BcChange *change = changes->pdata[i];
        cJSON *row = bc_json_append_object(change->kind == BC_CHANGE_STEP ? steps : drift);

        bc_json_add_series(row, &change->series->cell, &change->series->measure);
        bc_json_add_text(row, "previous", bc_change_commit(history, change, change->from));
        bc_json_add_text(row, "commit", bc_change_commit(history, change, change->to));
        bc_json_add_number(row, "before", change->before);
        bc_json_add_number(row, "after", change->after);
        bc_json_add_number(row, "change", change->change);
        bc_json_add_text(row, "status", bc_change_status_names[change->status]);
        bc_json_add_text(row, "reason", change->reason);
    }
    for (guint i = 0; i < sorted->len; i++) {
        const BcTrend *trend = sorted->pdata[i];
        cJSON *row = bc_json_append_object(noise);

        bc_json_add_series(row, &trend->series->cell, &trend->series->measure);
        bc_json_add_number(row, "noise", trend->noise);
    }
    return bc_json_print(json);
}

char *bc_render_changes(const BcTimeline *timeline, BcStyle style, bool all)
{
    GPtrArray *trends = timeline->trends;
    guint open, commits = timeline->history->commits->len;
    g_autoptr(GPtrArray) changes = sorted_changes(trends, &open);

    if (style.format == BC_FORMAT_JSON)
        return render_json(timeline->history, changes, trends);

    g_autoptr(BcPage) page = bc_page_new(style);

    if (style.format == BC_FORMAT_CSV) {
        write_csv(page, timeline->history, changes);
    } else if (trends->len == 0) {
        bc_page_line(page,
                     "No stored series matches; `benchctl run` or `benchctl import` adds some.");
    } else {
        bc_page_line(page, "%u open of %u %s, in %u series over %u %s.", open, changes->len,
                     changes->len == 1 ? "change" : "changes", trends->len, commits,
                     commits == 1 ? "commit" : "commits");
        write_changes(page, timeline, changes, all ? G_MAXUINT : MOST_ROWS);
        write_noise(page, timeline, all ? G_MAXUINT : NOISY_ROWS);
        if (open > 0)
            write_remedy(page, timeline, changes->pdata[0]);
    }
    return bc_page_text(page);
}

char *bc_render_open_changes(const BcTimeline *timeline, BcStyle style)
{
    guint open;
    g_autoptr(GPtrArray) changes = sorted_changes(timeline->trends, &open);
    g_autoptr(BcPage) page = bc_page_new(style);

    if (open == 0)
        return g_strdup("");
    g_ptr_array_set_size(changes, (int)open);
    bc_page_line(page, "%u %s on this branch %s neither fixed nor accepted:", open,
                 open == 1 ? "slowdown" : "slowdowns", open == 1 ? "is" : "are");
    write_changes(page, timeline, changes, MOST_ROWS);
    write_remedy(page, timeline, changes->pdata[0]);
    return bc_page_text(page);
}
