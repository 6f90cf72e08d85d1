/* Triton's perf_report, saved as CSV or printed: columns of sizes, then one for each provider. */
#include "store/readers/formats.h"

#include "store/limits.h"
#include "store/readers/number.h"
#include "store/readers/table.h"
#include "store/units.h"

#include <math.h>
#include <string.h>

static bool is_key(const GPtrArray *rows, guint column)
{
    for (guint i = 0; i < rows->len; i++) {
        const char *cell = ((char **)rows->pdata[i])[column];
        double number;

        if (!*cell || (bc_number_parse(cell, '.', &number) && number != floor(number)))
            return false;
    }
    return true;
}

/* Newer versions end each provider's title in the unit. Else only whole numbers mark a size. */
static guint count_keys(char **titles, const GPtrArray *rows, const char **unit)
{
    guint columns = g_strv_length(titles), keys = 1;

    *unit = bc_title_unit(titles[columns - 1]);
    if (*unit && bc_unit_parse(*unit).better) {
        while (keys < columns - 1 && bc_title_unit(titles[keys]) != *unit)
            keys++;
        return keys;
    }
    *unit = NULL;
    while (keys < columns - 1 && is_key(rows, keys))
        keys++;
    return keys;
}

/* Each of @rows has a cell for each of the two or more @titles. */
static void read_rows(BcInput *input, const char *plot, char **titles, const GPtrArray *rows)
{
    const char *unit;
    guint keys = count_keys(titles, rows, &unit);

    for (guint row = 0; row < rows->len && !input->error; row++) {
        char **cells = rows->pdata[row], buffer[G_ASCII_DTOSTR_BUF_SIZE];
        g_autoptr(GString) sizes = g_string_new(NULL);
        double number = NAN;

        for (guint i = 0; i < keys; i++)
            g_string_append_printf(sizes, "/%s:%s", titles[i],
                                   bc_number_parse(cells[i], '.', &number)
                                       ? bc_number_text(buffer, number)
                                       : cells[i]);
        for (guint i = keys; titles[i]; i++) {
            size_t label =
                unit && bc_title_unit(titles[i]) == unit ? strlen(unit) + strlen("()") : 0;
            g_autofree char *provider = g_strchomp(g_strndup(titles[i], strlen(titles[i]) - label));
            g_autofree char *name =
                g_strconcat(plot ? plot : "", plot ? "/" : "", provider, sizes->str, NULL);

            /* NaN stands for a size that the provider does not support. */
            bool measured =
                *cells[i] && bc_input_number(input, cells[i], '.', &number) && !isnan(number);

            bc_input_add(input, (BcValue){ name, "value", unit, number, .main = true,
                                           .status = measured ? BC_STATUS_OK : BC_STATUS_SKIPPED });
        }
    }
}

static char **copy_cells(const GPtrArray *cells, guint count)
{
    char **copy = g_new0(char *, count + 1);

    for (guint i = 0; i < count; i++)
        copy[i] = g_strdup(cells->pdata[i]);
    return copy;
}

/* A header, and below it a row that begins with @size and the same separator. */
#define TABLE(size) "^\"?+[A-Za-z_][^,;\\t\\n]*+([,;\\t])[^\\n]++\\n\"?+" size "\"?+\\1"
#define ANY_TABLE TABLE("\\d[\\d.eE+]*+(?:,0+)?")

/* The row's cells, with numbers spelled as Triton spells them. */
static char **copy_row(BcTable *table)
{
    char **cells = copy_cells(table->cells, table->titles->len), buffer[G_ASCII_DTOSTR_BUF_SIZE];
    double number;

    for (int i = 0; cells[i]; i++) {
        if (bc_table_is_number(table, i) && bc_table_number(table, i, &number)) {
            g_free(cells[i]);
            cells[i] = g_strdup(bc_number_text(buffer, number));
        }
    }
    return cells;
}

static void read_csv(BcInput *input)
{
    g_auto(BcTable) table = { 0 };
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GRegex) pattern = bc_regex("(?m)" ANY_TABLE);
    g_autoptr(GMatchInfo) match = NULL;
    int header = 0, separator = 0;

    if (!g_regex_match(pattern, input->text, 0, &match))
        return;
    g_match_info_fetch_pos(match, 0, &header, NULL);
    g_match_info_fetch_pos(match, 1, &separator, NULL);
    input->next = input->text + header;
    bc_table_open_here(&table, input, input->text[separator]);

    g_auto(GStrv) titles = copy_cells(table.titles, table.titles->len);

    while (rows->len <= BC_MAX_RESULTS && bc_table_next_whole(&table))
        g_ptr_array_add(rows, copy_row(&table));
    if (table.titles->len > 1)
        read_rows(input, NULL, titles, rows);
}

/* Only the zeros after a size tell this table from any other, and a spreadsheet drops them. */
const BcFormatReader bc_triton_csv = {
    "triton",
    .signature = TABLE("\\d++[.,]0++"),
    .signature_if_named = ANY_TABLE,
    .read = read_csv,
};

#define PLOT "(?:[^\\n:]*+:)++ *+\\n {2,}+[A-Za-z_][^\\n]*+\\n0 ++\\S"

/* Titles may hold single spaces. A row begins with its number. */
static void read_plot(BcInput *input, const char *plot)
{
    g_auto(GStrv) titles =
        g_regex_split_simple(" {2,}+", g_strstrip(bc_input_next_line(input)), 0, 0);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    guint columns = g_strv_length(titles);

    while (columns > 1 && rows->len <= BC_MAX_RESULTS && !input->error &&
           g_ascii_isdigit(*input->next) && g_ascii_strtoull(input->next, NULL, 10) == rows->len) {
        g_autoptr(GPtrArray) cells = g_ptr_array_new();
        char *line = bc_input_next_line(input);

        bc_next_word(&line);
        for (char *word; (word = bc_next_word(&line));)
            g_ptr_array_add(cells, word);
        if (cells->len != columns || g_strv_contains((const char *const *)titles, "..."))
            bc_input_fail(input, "the printed table does not fit its header; give perf_report "
                                 "a save_path, and read its CSV");
        else
            g_ptr_array_add(rows, copy_cells(cells, columns));
    }
    if (rows->len > 0)
        read_rows(input, plot, titles, rows);
}

static void read_console(BcInput *input)
{
    for (char *line; (line = bc_input_next_line(input));) {
        if (g_str_has_suffix(g_strchomp(line), ":") && g_str_has_prefix(input->next, "  ") &&
            g_str_has_prefix(input->next + strcspn(input->next, "\n"), "\n0 ")) {
            g_autofree char *plot = g_strndup(line, strlen(line) - 1);

            read_plot(input, plot);
        }
    }
}

const BcFormatReader bc_triton_console = { "triton", .signature = "^" PLOT, .read = read_console };
