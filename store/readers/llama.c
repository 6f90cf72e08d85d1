/* llama-bench: JSON, JSON lines, CSV and Markdown. */
#include "store/readers/formats.h"

#include "store/readers/table.h"

#include <math.h>
#include <string.h>

/* Every other field is a setting, so one that a later build adds and a user sweeps is not lost. */
static const char *const not_settings[] = {
    "build_commit", "build_number", "cpu_info",
    "gpu_info",     "backends",     "model_filename",
    "model_type",   "model_size",   "model_n_params",
    "n_prompt",     "n_gen",        "n_depth",
    "test_time",    "avg_ns",       "stddev_ns",
    "avg_ts",       "stddev_ts",    "samples_ns",
    "samples_ts",   "cuda",         "opencl",
    "vulkan",       "kompute",      "metal",
    "sycl",         "rpc",          "gpu_blas",
    "blas",         "model",        "params",
    "test",         "t/s",          "",
    NULL,
};

/* Settings at these values stay out of the name. Any other setting does when it is off. */
static const char *const usual[][2] = {
    { "n_batch", "2048" }, { "n_ubatch", "512" },    { "poll", "50" }, { "type_k", "f16" },
    { "type_v", "f16" },   { "n_gpu_layers", "99" }, { "ngl", "99" },  { "split_mode", "layer" },
    { "use_mmap", "1" },   { "mmap", "1" },
};

static bool is_usual(const char *setting, const char *text)
{
    static const char *const off[] = { "", "0", "0.00", "0x0", "none", "auto", NULL };

    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (g_str_equal(usual[i][0], setting))
            return g_str_equal(usual[i][1], text);
    return g_strv_contains(off, text);
}

static void append_test(GString *name, const cJSON *row)
{
    double prompt = bc_member_number(row, "n_prompt"), generated = bc_member_number(row, "n_gen");
    double depth = bc_member_number(row, "n_depth");

    g_string_append_c(name, ' ');
    bc_item_append(name, bc_member(row, "test"));
    if (bc_member(row, "test"))
        return;
    if (prompt > 0)
        g_string_append_printf(name, "pp%.0f%s", prompt, generated > 0 ? "+" : "");
    if (generated > 0)
        g_string_append_printf(name, "tg%.0f", generated);
    if (depth > 0)
        g_string_append_printf(name, " @ d%.0f", depth);
}

static char *name_row(const cJSON *row)
{
    GString *name =
        g_string_new(bc_member_text(row, bc_member(row, "model") ? "model" : "model_type"));
    const char *file = bc_member_text(row, "model_filename");
    const cJSON *field;

    append_test(name, row);
    cJSON_ArrayForEach (field, row) {
        g_autoptr(GString) text = g_string_new(NULL);

        bc_item_append(text, field);
        if (field->string && !g_strv_contains(not_settings, field->string) &&
            !is_usual(field->string, text->str))
            g_string_append_printf(name, " %s=%s", field->string, text->str);
    }

    /* Fine-tunes share a type. */
    if (file)
        g_string_append_printf(name, " file=%s", bc_base_name(file));
    return g_string_free(name, false);
}

static void read_row(BcInput *input, const cJSON *row, G_GNUC_UNUSED void *data)
{
    g_autofree char *name = name_row(row);
    const char *backends = bc_member_text(row, "backends");
    g_autofree char *backend = backends ? g_strndup(backends, strcspn(backends, ",")) : NULL;
    BcValue value = { name,          "t/s",       "t/s", bc_member_number(row, "avg_ts"),
                      BC_BASIS_MEAN, .main = true };

    bc_input_select(
        input, (BcRunKey){ .testbed = bc_gpu_testbed(backend, bc_member_text(row, "gpu_info")) });
    bc_input_add(input, value);
    bc_input_add_samples(input, value, bc_member(row, "samples_ts"));
}

static void read_json(BcInput *input)
{
    bc_document_rows(input, NULL, read_row, NULL);
}

static bool knows_json(const cJSON *outline)
{
    const cJSON *row = cJSON_IsArray(outline) ? outline->child : outline;

    return bc_member(row, "build_commit") && bc_member(row, "model_type");
}

const BcFormatReader bc_llama_json = { "llama-bench", knows_json, .read = read_json };

static cJSON *row_as_json(const BcTable *table, double rate)
{
    cJSON *row = cJSON_CreateObject();

    cJSON_AddNumberToObject(row, "avg_ts", rate);
    for (guint i = 0; i < table->titles->len; i++) {
        g_autofree char *title =
            g_strdelimit(g_ascii_strdown(table->titles->pdata[i], -1), " ", '_');

        if (bc_table_cell(table, (int)i))
            cJSON_AddStringToObject(row, title, bc_table_cell(table, (int)i));
    }
    return row;
}

static const char *const csv_titles[] = { "model_type", "n_prompt", "avg_ts", NULL };

static void read_csv(BcInput *input)
{
    g_auto(BcTable) table = { 0 };

    bc_table_open(&table, input, csv_titles);
    while (bc_table_next_whole(&table)) {
        double rate = NAN;

        bc_table_number(&table, bc_table_column(&table, "avg_ts"), &rate);

        g_autoptr(cJSON) row = row_as_json(&table, rate);

        read_row(input, row, NULL);
    }
}

const BcFormatReader bc_llama_csv = { "llama-bench", .titles = csv_titles, .read = read_csv };

#define MARKDOWN_HEADER "^[ \\t]*+\\| *+model *+\\|.*\\| *+t/s *+\\|"

static void read_markdown_row(BcTable *table, const char *device)
{
    const char *cell = bc_table_text(table, "t/s");
    char *end = NULL;
    double rate = cell ? g_ascii_strtod(cell, &end) : NAN;

    if (end == cell || !bc_table_row_fits(table))
        return;

    g_autoptr(cJSON) row = row_as_json(table, rate);
    const char *backend = bc_table_text(table, "backend");

    if (device && backend && !g_str_equal(backend, "CPU")) {
        cJSON_AddStringToObject(row, "gpu_info", device);
        cJSON_AddStringToObject(row, "backends", backend);
        cJSON_DeleteItemFromObject(row, "backend");
    }
    read_row(table->input, row, NULL);
}

/* Each invocation prints a header of its own, and only the log names the device. */
static void read_markdown(BcInput *input)
{
    g_autoptr(GRegex) header = bc_regex(MARKDOWN_HEADER);
    g_autoptr(GRegex) card = bc_regex("^\\s*+(?|Device 0: ([^,]++),|ggml_vulkan: 0 = ([^(|]++))");
    g_auto(BcTable) table = { 0 };
    const char *device = NULL;
    char *start = input->next;

    for (const char *line; (line = bc_input_next_line(input)); start = input->next) {
        g_auto(GStrv) found = bc_regex_groups(card, line);

        if (found) {
            device = bc_intern(found[1]);
        } else if (g_regex_match(header, line, 0, NULL)) {
            input->next = start;
            bc_table_open_here(&table, input, '|');
        } else if (table.input && line[strspn(line, " \t")] == '|') {
            bc_table_split_line(&table, start);
            read_markdown_row(&table, device);
        }
    }
}

const BcFormatReader bc_llama_markdown = { "llama-bench", .signature = MARKDOWN_HEADER,
                                           .read = read_markdown };
