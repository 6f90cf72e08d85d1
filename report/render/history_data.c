/* A history for programs. A series' names are escaped once, and not for each of its points. */
#include "report/render/history.h"

#include "report/render/escape.h"
#include "report/render/series.h"

#include <string.h>

/* What a row holds before its commit: a JSON object left open, or CSV fields. */
static char *names_of(const BcSeries *series, BcFormat format)
{
    if (format == BC_FORMAT_JSON) {
        g_autoptr(cJSON) object = cJSON_CreateObject();

        bc_json_add_series(object, &series->cell, &series->measure);

        char *text = bc_json_print(object);

        *strrchr(text, '}') = '\0';
        return text;
    }

    g_autoptr(BcPage) page = bc_page_new((BcStyle){ .format = BC_FORMAT_CSV });

    bc_page_series_columns(page);
    bc_page_series_cells(page, &series->cell, &series->measure);

    g_autofree char *table = bc_page_text(page);
    const char *row = strchr(table, '\n') + 1;

    return g_strndup(row, strlen(row) - 1);
}

/* What a row holds between the names and the value. */
static char *commit_of(const BcTimeline *timeline, guint position, BcFormat format)
{
    const char *commit = timeline->history->commits->pdata[position];
    const char *day = bc_day_text(bc_timeline_stop(timeline, position)->time);
    g_autoptr(cJSON) string = cJSON_CreateString(commit);
    g_autofree char *quoted =
        format == BC_FORMAT_JSON ? g_strchomp(bc_json_print(string)) : bc_escape_csv(commit);

    return g_strdup_printf(format == BC_FORMAT_JSON ? ",\"commit\":%s,\"date\":\"%s\",\"value\":"
                                                    : ",%s,%s,",
                           quoted, day);
}

void bc_write_history(const BcTimeline *timeline, BcFormat format, void (*write)(const char *text))
{
    const BcHistory *history = timeline->history;
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) rows = g_string_new(NULL);
    bool json = format == BC_FORMAT_JSON;

    for (guint i = 0; i < history->commits->len; i++)
        g_ptr_array_add(commits, commit_of(timeline, i, format));
    write(json ? "{\"points\":["
               : "suite,variant,testbed,benchmark,metric,unit,better,commit,date,value\n");
    for (guint i = 0; i < history->series->len; i++) {
        const BcSeries *series = history->series->pdata[i];
        g_autofree char *names = names_of(series, format);

        g_string_truncate(rows, 0);
        for (guint k = 0; k < series->points->len; k++) {
            const BcPoint *point = bc_series_point(series, k);
            char value[G_ASCII_DTOSTR_BUF_SIZE];

            g_string_append(rows, json && i + k > 0 ? "," : "");
            g_string_append(rows, names);
            g_string_append(rows, commits->pdata[point->position]);
            g_string_append(rows, bc_number_text(value, point->value));
            g_string_append_c(rows, json ? '}' : '\n');
        }
        write(rows->str);
    }
    write(json ? "]}\n" : "");
}
