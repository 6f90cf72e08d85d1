#include "report/render/metrics.h"

#include "report/render/escape.h"

#include <math.h>

/* A reader that splits lines into words and comments must still see one name and one value. */
static void add_label(GString *line, const char *name, const char *value)
{
    g_autofree char *plain = bc_escape_plain(value);
    g_autoptr(GString) escaped = g_string_new(g_strdelimit(plain, " #", '_'));

    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    if (value)
        g_string_append_printf(line, ",%s=\"%s\"", name, escaped->str);
}

char *bc_render_metrics(const BcComparison *comparison)
{
    GString *text = g_string_new("# TYPE benchmark gauge\n");

    for (guint i = 0; i < comparison->rows->len; i++) {
        const BcRow *row = &g_array_index(comparison->rows, BcRow, i);
        g_autoptr(GString) labels = g_string_new(NULL);
        char value[G_ASCII_DTOSTR_BUF_SIZE];

        if (!row->measure.gated || !isfinite(row->head))
            continue;
        add_label(labels, "name", row->measure.benchmark);
        add_label(labels, "metric", row->measure.metric);
        add_label(labels, "unit", row->measure.unit);
        add_label(labels, "suite", row->cell.suite);
        add_label(labels, "variant", row->cell.variant);
        add_label(labels, "testbed", row->cell.testbed);
        /* GitLab compares values as text, so digits that are only noise are left out. */
        g_ascii_formatd(value, sizeof value, row->measure.exact ? "%.17g" : "%.3g", row->head);
        g_string_append_printf(text, "benchmark{%s} %s\n", labels->str + 1, value);
    }
    return g_string_free(g_string_append(text, "# EOF\n"), false);
}
