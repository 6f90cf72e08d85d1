#include "store/readers/formats.h"

#include "store/readers/number.h"
#include "store/readers/table.h"
#include "store/units.h"

#include <string.h>

struct BcLayout {
    BcLayoutSpec spec; /* its text is interned, and its values are owned */
    GRegex *pattern, *heading, *failure;
    GPtrArray *fields;   /* interned: all that are looked at */
    GPtrArray *required; /* those of them that must exist, ended by NULL */
    BcLayout *next;
};

/* One layout's place in a file. */
typedef struct {
    const BcLayout *layout;
    BcInput *input;
    GHashTable *headings; /* field -> its latest text */
    GHashTable *groups;   /* the same for the current match */
    BcTable *table;
} Row;

/* The field that holds the value's unit: the one that "{time_unit}" names, else FIELD_unit. */
static const char *unit_field(const BcLayoutValue *value)
{
    if (value->unit && *value->unit == '{') {
        g_autofree char *named = g_strndup(value->unit + 1, strcspn(value->unit + 1, "}"));

        return bc_intern_string(named);
    }
    g_autofree char *field = g_strconcat(value->field, "_unit", NULL);

    return bc_intern(field);
}

/* Returns the next {field} of a template, interned, and moves @text past it. */
static const char *next_placeholder(const char **text)
{
    const char *open = *text ? strchr(*text, '{') : NULL, *close = open ? strchr(open, '}') : NULL;

    if (!close)
        return NULL;

    g_autofree char *field = g_strndup(open + 1, (size_t)(close - open - 1));

    *text = close + 1;
    return bc_intern_string(field);
}

static bool has_group(const GRegex *regex, const char *field)
{
    return regex && g_regex_get_string_number(regex, field) >= 0;
}

static void require_field(BcLayout *layout, const char *field)
{
    g_ptr_array_add(has_group(layout->heading, field) ? layout->fields : layout->required,
                    (gpointer)field);
}

static void list_fields(BcLayout *layout)
{
    static const char *const optional[] = { "benchmark", "metric", "unit" };
    const char *name = layout->spec.name, *testbed = layout->spec.testbed;

    for (const BcLayoutValue *value = layout->spec.values; value->field; value++) {
        g_ptr_array_add(layout->required, (gpointer)value->field);
        if (value->unit && *value->unit == '{')
            require_field(layout, unit_field(value));
        else
            g_ptr_array_add(layout->fields, (gpointer)unit_field(value));
    }
    for (const char *field; (field = next_placeholder(&name));)
        require_field(layout, field);
    for (const char *field; (field = next_placeholder(&testbed));)
        g_ptr_array_add(layout->fields, (gpointer)field);
    for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
        g_ptr_array_add(layout->fields, (gpointer)bc_intern(optional[i]));
    if (layout->spec.failed)
        g_ptr_array_add(layout->fields, (gpointer)layout->spec.failed);
    g_ptr_array_extend(layout->fields, layout->required, NULL, NULL);
}

static bool check_fields(BcLayout *layout, GError **error)
{
    for (guint i = 0; i < layout->required->len; i++) {
        const char *field = layout->required->pdata[i];

        if (!*field)
            return BC_FAIL(error, BC_ERROR_CONFIG, "an empty {}; put a field's name in it");

        if (layout->pattern && !has_group(layout->pattern, field))
            return BC_FAIL(error, BC_ERROR_CONFIG, "the pattern has no group '%s'; add (?<%s>...)",
                           field, field);
    }
    g_ptr_array_add(layout->required, NULL);
    return true;
}

static bool compile(const char *pattern, GRegex **regex, GError **error)
{
    *regex = pattern ? g_regex_new(pattern, G_REGEX_NEWLINE_LF, 0, error) : NULL;
    return !pattern || *regex;
}

static BcLayoutValue *copy_values(const BcLayoutValue *values)
{
    static const BcLayoutValue usual[] = { { .field = "value" }, { 0 } };
    GArray *copy = g_array_new(true, true, sizeof *values);

    for (values = values && values->field ? values : usual; values->field; values++) {
        BcLayoutValue value = { bc_intern_string(values->field), bc_intern(values->metric),
                                bc_intern(values->unit), values->better };

        g_array_append_val(copy, value);
    }
    return (void *)g_array_free(copy, false);
}

BcLayout *bc_layout_new(const BcLayoutSpec *spec, GError **error)
{
    g_autoptr(BcLayout) layout = g_new0(BcLayout, 1);

    layout->spec = (BcLayoutSpec){
        .name = bc_intern(spec->name),
        .values = copy_values(spec->values),
        .decimal_mark = spec->decimal_mark,
        .testbed = bc_intern(spec->testbed),
        .failed = bc_intern(spec->failed),
    };
    layout->fields = g_ptr_array_new();
    layout->required = g_ptr_array_new();
    if (!compile(spec->pattern, &layout->pattern, error) ||
        !compile(spec->heading, &layout->heading, error) ||
        !compile(spec->failure, &layout->failure, error))
        return NULL;
    list_fields(layout);
    return check_fields(layout, error) ? g_steal_pointer(&layout) : NULL;
}

void bc_layout_free(BcLayout *layout)
{
    g_clear_pointer(&layout->pattern, g_regex_unref);
    g_clear_pointer(&layout->heading, g_regex_unref);
    g_clear_pointer(&layout->failure, g_regex_unref);
    g_clear_pointer(&layout->next, bc_layout_free);
    g_ptr_array_unref(layout->fields);
    g_ptr_array_unref(layout->required);
    g_free((gpointer)layout->spec.values);
    g_free(layout);
}

void bc_layout_append(BcLayout *layout, BcLayout *next)
{
    while (layout->next)
        layout = layout->next;
    layout->next = next;
}

static const char *field_text(const Row *row, const char *field)
{
    const char *text =
        row->table ? bc_table_text(row->table, field) : g_hash_table_lookup(row->groups, field);

    return text ? text : g_hash_table_lookup(row->headings, field);
}

/* A field with no text takes the separator before it along. */
static char *expand(const Row *row, const char *template)
{
    GString *text = g_string_new(NULL);
    const char *rest = template;

    for (const char *from = rest, *field; (field = next_placeholder(&rest)); from = rest) {
        const char *part = field_text(row, field);

        if (from == template || (part && text->len > 0))
            g_string_append_len(text, from, (gssize)strcspn(from, "{"));
        g_string_append(text, part ? part : "");
    }
    return g_string_free(g_string_append(text, rest), false);
}

static const char *find_unit(const Row *row, const BcLayoutValue *value)
{
    const char *unit =
        value->unit && *value->unit != '{' ? value->unit : field_text(row, unit_field(value));

    if (!unit && row->table)
        unit = bc_title_unit(row->table->titles->pdata[bc_table_column(row->table, value->field)]);
    return unit ? unit : field_text(row, "unit");
}

static bool find_number(const Row *row, const char *field, double *number)
{
    static const char *const absent[] = { "-", "n/a", "na", NULL };
    const char *text = field_text(row, field);

    if (!text || bc_name_index(absent, text) >= 0)
        return false;
    return row->table ? bc_table_number(row->table, bc_table_column(row->table, field), number)
                      : bc_input_number(row->input, text, row->layout->spec.decimal_mark, number);
}

static void select_testbed(const Row *row)
{
    g_autofree char *testbed = expand(row, row->layout->spec.testbed);
    char *slash = strchr(testbed, '/');

    if (slash)
        *slash = '\0';
    bc_input_select(row->input,
                    (BcRunKey){ .testbed = bc_gpu_testbed(slash ? testbed : NULL,
                                                          slash ? slash + 1 : testbed) });
}

static void read_row(const Row *row)
{
    const BcLayoutSpec *spec = &row->layout->spec;
    g_autofree char *name = expand(row, spec->name ? spec->name : "{benchmark}");

    if (spec->testbed)
        select_testbed(row);
    for (const BcLayoutValue *each = spec->values; each->field; each++) {
        const char *metric = each->metric ? each->metric : field_text(row, "metric");
        BcValue value = {
            .benchmark = *name || spec->name    ? name
                         : spec->values->metric ? spec->values->metric
                                                : spec->values->field,
            .metric = metric && (each->metric || each == spec->values) ? metric : each->field,
            .unit = find_unit(row, each),
            .better = each->better,
            .main = each == spec->values,
            .extra = each != spec->values,
        };

        if (spec->failed && field_text(row, spec->failed)) {
            value.status = BC_STATUS_FAILED;
            value.note = "the program reports that it failed";
            bc_input_add(row->input, value);
            return;
        }
        if (find_number(row, each->field, &value.value))
            bc_input_add(row->input, value);
    }
}

/* A group that took no part leaves its field as it was; one that matched nothing clears it. */
static void keep_groups(const Row *row, const GMatchInfo *match, GHashTable *into)
{
    for (guint i = 0; i < row->layout->fields->len; i++) {
        char *field = row->layout->fields->pdata[i];
        int group = g_regex_get_string_number(g_match_info_get_regex(match), field), start = -1;

        if (group < 0 || group >= g_match_info_get_match_count(match) ||
            !g_match_info_fetch_pos(match, group, &start, NULL) || start < 0)
            continue;

        g_autofree char *text = g_strstrip(g_match_info_fetch(match, group));

        g_hash_table_insert(into, field, *text ? g_steal_pointer(&text) : NULL);
    }
}

static void read_surroundings(const Row *row, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;

    if (row->layout->heading && g_regex_match(row->layout->heading, line, 0, &match))
        keep_groups(row, match, row->headings);
    if (row->layout->failure && g_regex_match(row->layout->failure, line, 0, NULL))
        bc_input_crashed(row->input);
}

static void read_matches(const Row *row, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GError) error = NULL;

    for (bool found = g_regex_match_full(row->layout->pattern, line, -1, 0, 0, &match, &error);
         found && !row->input->error; found = g_match_info_next(match, &error)) {
        g_hash_table_remove_all(row->groups);
        keep_groups(row, match, row->groups);
        read_row(row);
    }
    if (error)
        bc_input_fail(row->input, "the pattern backtracks too much on this line; simplify it");
}

/* Shows the headings and failure lines up to @end to the layout. */
static void catch_up(const Row *row, char *from, const char *end)
{
    BcInput *input = row->input;
    char *next = input->next;
    const char *at = input->at;
    char *line;

    input->next = from;
    while (input->next < end && (line = bc_input_next_line(input)))
        read_surroundings(row, bc_table_unpad(row->table, line));
    input->next = next;
    input->at = at;
}

/* Between spaces any line of prose may have the right number of words, so numbers must be seen. */
static bool is_row(const Row *row)
{
    const BcTable *table = row->table;

    if (table->separator != ' ')
        return bc_table_check_row(table);
    return bc_table_row_fits(table) &&
           bc_table_is_number(table, bc_table_column(table, row->layout->spec.values->field));
}

static bool read_table(Row *row)
{
    g_auto(BcTable) table = { 0 };
    BcInput *input = row->input;
    char *seen = input->next;

    if (!bc_table_open(&table, input, (const char *const *)row->layout->required->pdata))
        return false;
    table.decimal_mark = row->layout->spec.decimal_mark;
    row->table = &table;
    for (; bc_table_next(&table); seen = input->next) {
        catch_up(row, seen, input->next);
        if (is_row(row))
            read_row(row);
    }
    row->table = NULL;
    return true;
}

void bc_layout_read(const BcLayout *first, BcInput *input)
{
    const BcLayout *unmet = NULL;
    bool met = false;

    for (const BcLayout *layout = first; layout; layout = layout->next) {
        g_autoptr(GHashTable) headings =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
        g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
        Row row = { layout, input, headings, groups, NULL };

        input->next = input->text;
        if (!layout->pattern && read_table(&row))
            met = true;
        else if (!layout->pattern)
            unmet = layout;
        for (const char *line; layout->pattern && (line = bc_input_next_line(input));) {
            read_surroundings(&row, line);
            read_matches(&row, line);
        }
    }
    if (unmet && !met && !input->record) {
        g_autofree char *titles = g_strjoinv("', '", (char **)unmet->required->pdata);

        input->at = input->text;
        bc_input_fail(input, "no line has the columns '%s'; check their spelling", titles);
    }
}
