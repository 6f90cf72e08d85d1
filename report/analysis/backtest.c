#include "report/analysis/backtest.h"

#include <math.h>

#define SEQUEL_COMMITS 3

const char *const bc_sequel_names[] = { "went away", "too soon to tell", "lasted", NULL };

static void free_replayed(gpointer replayed)
{
    g_array_unref(((BcReplayed *)replayed)->resolutions);
    g_free(replayed);
}

BcBacktest *bc_backtest_new(const BcHistory *history)
{
    BcBacktest *backtest = g_new0(BcBacktest, 1);

    backtest->history = history;
    backtest->alarms = g_array_new(false, false, sizeof(BcAlarm));
    backtest->series = g_ptr_array_new_with_free_func(free_replayed);
    backtest->index = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < history->series->len; i++) {
        BcReplayed *replayed = g_new0(BcReplayed, 1);

        replayed->series = history->series->pdata[i];
        replayed->resolutions = g_array_new(false, false, sizeof(double));
        g_ptr_array_add(backtest->series, replayed);
        g_hash_table_insert(backtest->index, history->series->pdata[i], replayed);
    }
    return backtest;
}

void bc_backtest_free(BcBacktest *backtest)
{
    g_array_unref(backtest->alarms);
    g_ptr_array_unref(backtest->series);
    g_hash_table_unref(backtest->index);
    g_free(backtest);
}

static BcSequel sequel_of(const BcSeries *series, guint position, const BcRow *row)
{
    double next[SEQUEL_COMMITS];
    size_t n = 0;

    for (guint i = 0; i < series->points->len && n < SEQUEL_COMMITS; i++)
        if (bc_series_point(series, i)->position > position)
            next[n++] = bc_series_point(series, i)->value;
    if (n == 0)
        return BC_SEQUEL_UNKNOWN;
    return (bc_median(next, n) - row->base) / (row->head - row->base) > 0.5 ? BC_SEQUEL_LASTED
                                                                            : BC_SEQUEL_GONE;
}

void bc_backtest_add(BcBacktest *backtest, guint position, const BcComparison *comparison)
{
    guint earlier_alarms = backtest->alarms->len;
    BcSequel strongest = BC_SEQUEL_GONE;
    bool judged = false;

    for (guint i = 0; i < comparison->rows->len; i++) {
        const BcRow *row = &g_array_index(comparison->rows, BcRow, i);
        const BcSeries *series = bc_history_find(backtest->history, &row->cell, &row->measure);
        BcReplayed *replayed = g_hash_table_lookup(backtest->index, series);

        if (!replayed || isnan(row->resolution))
            continue;
        judged = true;
        g_array_append_val(replayed->resolutions, row->resolution);
        if (row->verdict == BC_VERDICT_REGRESSED) {
            const BcAlarm alarm = { series, position, row->change,
                                    sequel_of(series, position, row) };

            replayed->alarms++;
            strongest = MAX(strongest, alarm.sequel);
            g_array_append_val(backtest->alarms, alarm);
        }
    }
    backtest->judged += judged;
    backtest->failed[strongest] += backtest->alarms->len > earlier_alarms;
}

double bc_replayed_resolution(const BcReplayed *replayed)
{
    const GArray *all = replayed->resolutions;

    return all->len > 0 ? bc_median(&g_array_index(all, double, 0), all->len) : NAN;
}
