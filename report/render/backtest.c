#include "report/render/backtest.h"

#include "report/render/series.h"

#include <math.h>

enum { ALARM_ROWS = 20, DULL_ROWS = 5 };

typedef struct {
    const BcSeries *series;
    double resolution;
} Resolved;

static int compare_resolutions(gconstpointer a, gconstpointer b)
{
    double left = ((const Resolved *)a)->resolution, right = ((const Resolved *)b)->resolution;

    return (left < right) - (left > right);
}

static GArray *dullest_first(const BcBacktest *backtest)
{
    GArray *sorted = g_array_new(false, false, sizeof(Resolved));

    for (guint i = 0; i < backtest->series->len; i++) {
        const BcReplayed *replayed = backtest->series->pdata[i];
        const Resolved resolved = { replayed->series, bc_replayed_resolution(replayed) };

        if (!isnan(resolved.resolution))
            g_array_append_val(sorted, resolved);
    }
    g_array_sort(sorted, compare_resolutions);
    return sorted;
}

static guint failures(const BcBacktest *backtest)
{
    return backtest->failed[BC_SEQUEL_GONE] + backtest->failed[BC_SEQUEL_UNKNOWN] +
           backtest->failed[BC_SEQUEL_LASTED];
}

static void write_headline(BcPage *page, const BcBacktest *backtest)
{
    guint failed = failures(backtest);

    bc_page_line(page, "The gate would have failed %u of %u %s (%s).", failed, backtest->judged,
                 backtest->judged == 1 ? "commit" : "commits",
                 bc_page_percent(page, (double)failed / backtest->judged));
    if (failed > backtest->failed[BC_SEQUEL_UNKNOWN])
        bc_page_line(page,
                     "After %u of them a slowdown lasted; after %u it went away, as a false alarm "
                     "or a quick fix does.",
                     backtest->failed[BC_SEQUEL_LASTED], backtest->failed[BC_SEQUEL_GONE]);
}

static void write_series(BcPage *page, const BcSeries *series, bool many_cells)
{
    bc_page_cell(page, bc_page_measure(page, &series->measure, series->measure.gated));
    bc_page_cell(page, many_cells ? bc_page_name(page, bc_cell_label(&series->cell)) : "");
}

static void start_table(BcPage *page, const char *number)
{
    bc_page_table(page);
    bc_page_column(page, "Benchmark", BC_ALIGN_LEFT);
    bc_page_column(page, "Suite", BC_ALIGN_LEFT);
    bc_page_column(page, number, BC_ALIGN_RIGHT);
}

static void write_alarms(BcPage *page, const BcBacktest *backtest, bool many_cells)
{
    const GArray *alarms = backtest->alarms;

    start_table(page, "Change");
    bc_page_column(page, "Commit", BC_ALIGN_LEFT);
    bc_page_column(page, "Afterwards", BC_ALIGN_LEFT);
    for (guint i = 0; i < MIN(alarms->len, ALARM_ROWS); i++) {
        const BcAlarm *alarm = &g_array_index(alarms, BcAlarm, i);

        write_series(page, alarm->series, many_cells);
        bc_page_cell(page, bc_page_change(page, alarm->change));
        bc_page_cell(
            page, bc_page_name(
                      page, bc_short_commit(backtest->history->commits->pdata[alarm->position])));
        bc_page_cell(page, bc_sequel_names[alarm->sequel]);
    }
    if (alarms->len > ALARM_ROWS)
        bc_page_line(page, "And %u more; `--format json` lists them.", alarms->len - ALARM_ROWS);
}

static void write_resolutions(BcPage *page, const BcBacktest *backtest, bool many_cells)
{
    g_autoptr(GArray) sorted = dullest_first(backtest);

    bc_page_line(
        page, "The median series resolves %s. These resolve the least:",
        bc_page_percent(page, g_array_index(sorted, Resolved, sorted->len / 2).resolution));
    start_table(page, "Resolves");
    for (guint i = 0; i < MIN(sorted->len, DULL_ROWS); i++) {
        write_series(page, g_array_index(sorted, Resolved, i).series, many_cells);
        bc_page_cell(page, bc_page_percent(page, g_array_index(sorted, Resolved, i).resolution));
    }
}

static char *render_json(const BcBacktest *backtest)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();

    bc_json_add_number(json, "judged", backtest->judged);
    bc_json_add_number(json, "failed", failures(backtest));

    cJSON *alarms = cJSON_AddArrayToObject(json, "alarms");
    cJSON *series = cJSON_AddArrayToObject(json, "series");

    for (guint i = 0; i < backtest->alarms->len; i++) {
        const BcAlarm *alarm = &g_array_index(backtest->alarms, BcAlarm, i);
        cJSON *row = bc_json_append_object(alarms);

        bc_json_add_series(row, &alarm->series->cell, &alarm->series->measure);
        bc_json_add_text(row, "commit", backtest->history->commits->pdata[alarm->position]);
        bc_json_add_number(row, "change", alarm->change);
        bc_json_add_text(row, "afterwards", bc_sequel_names[alarm->sequel]);
    }
    for (guint i = 0; i < backtest->series->len; i++) {
        const BcReplayed *replayed = backtest->series->pdata[i];
        cJSON *row = bc_json_append_object(series);

        bc_json_add_series(row, &replayed->series->cell, &replayed->series->measure);
        bc_json_add_number(row, "resolution", bc_replayed_resolution(replayed));
        bc_json_add_number(row, "alarms", replayed->alarms);
    }
    return bc_json_print(json);
}

char *bc_render_backtest(const BcBacktest *backtest, BcStyle style)
{
    if (style.format == BC_FORMAT_JSON)
        return render_json(backtest);

    g_autoptr(BcPage) page = bc_page_new(style);
    bool many_cells = bc_history_has_many_cells(backtest->history);

    if (backtest->judged == 0) {
        bc_page_line(page,
                     "Nothing to replay: no gated series that matches has two measured commits.");
    } else {
        write_headline(page, backtest);
        write_alarms(page, backtest, many_cells);
        write_resolutions(page, backtest, many_cells);
    }
    return bc_page_text(page);
}
