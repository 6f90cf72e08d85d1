/* NVBench JSON in its three layouts, and its CSV. */
#include "store/readers/formats.h"

#include "store/file.h"
#include "store/readers/number.h"
#include "store/readers/table.h"

#include <math.h>
#include <string.h>

/* The first that a state has is gated. Older layouts and the CSV use the tags as metrics too. */
static const struct {
    const char *tag, *old_name, *title, *unit;
} metrics[] = {
    { "nv/cold/time/gpu/median", NULL, NULL, "s" },
    { "nv/cold/time/gpu/mean", "Average GPU Time (Cold)", "GPU Time", "s" },
    { "nv/batch/time/gpu/mean", "Average GPU Time (Batch)", "Batch GPU", "s" },
    { "nv/cpu_only/time/cpu/median", NULL, NULL, "s" },
    { "nv/cpu_only/time/cpu/mean", NULL, NULL, "s" },
    { "nv/cold/time/cpu/mean", "Average CPU Time (Cold)", "CPU Time", "s" },
    { "nv/cold/bw/global/bytes_per_second", "Average Global Memory Throughput", "GlobalMem BW",
      "B/s" },
    { "nv/cold/bw/item_rate", "Element Throughput", "Elem/s", "1/s" },
    { "nv/cpu_only/bw/global/bytes_per_second", NULL, NULL, "B/s" },
    { "nv/cpu_only/bw/item_rate", NULL, NULL, "1/s" },
};

typedef struct {
    GHashTable *models;   /* device id -> model */
    GHashTable *ordinals; /* device id -> its place among the cards of its model that were used */
    GHashTable *counts;   /* testbed -> cards used */
} Cards;

static Cards new_cards(void)
{
    return (Cards){ g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                    g_hash_table_new(NULL, NULL) };
}

static void clear_cards(Cards *cards)
{
    g_hash_table_unref(cards->models);
    g_hash_table_unref(cards->ordinals);
    g_hash_table_unref(cards->counts);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cards, clear_cards)

/* A card's index is no part of a name, but two cards of one model in one file must stay apart. */
static void select_card(BcInput *input, Cards *cards, const char *id, const char *model,
                        GString *name)
{
    gpointer testbed = (gpointer)bc_gpu_testbed("cuda", model), key = (gpointer)bc_intern(id);
    guint ordinal = GPOINTER_TO_UINT(g_hash_table_lookup(cards->ordinals, key));

    if (key && !ordinal) {
        ordinal = GPOINTER_TO_UINT(g_hash_table_lookup(cards->counts, testbed)) + 1;
        g_hash_table_insert(cards->counts, testbed, GUINT_TO_POINTER(ordinal));
        g_hash_table_insert(cards->ordinals, key, GUINT_TO_POINTER(ordinal));
    }
    if (ordinal > 1)
        g_string_append_printf(name, " (card %u)", ordinal);
    bc_input_select(input, (BcRunKey){ .testbed = testbed });
}

static BcValue describe(const char *name, size_t metric, bool main)
{
    BcBasis basis =
        g_str_has_suffix(metrics[metric].tag, "median") ? BC_BASIS_MEDIAN : BC_BASIS_MEAN;

    return (BcValue){ name,           metrics[metric].tag, metrics[metric].unit,
                      .basis = basis, .main = main,        .extra = !main };
}

static void add_skip(BcInput *input, const char *name, const char *reason)
{
    BcValue value = describe(name, 1, true);

    /* An exception, such as running out of memory, is written as a skip. */
    value.status = reason && g_str_has_prefix(reason, "Unexpected error") ? BC_STATUS_FAILED
                                                                          : BC_STATUS_SKIPPED;
    value.note = reason;
    bc_input_add(input, value);
}

/* Collections are objects in one layout, and arrays of named elements in the others. */
static const cJSON *find_named(const cJSON *collection, const char *name_key, const char *name)
{
    const cJSON *item;

    cJSON_ArrayForEach (item, collection)
        if (name &&
            g_strcmp0(item->string ? item->string : bc_member_text(item, name_key), name) == 0)
            return item;
    return NULL;
}

static const cJSON *summary_field(const cJSON *summary, const char *name)
{
    const cJSON *list = bc_member(summary, bc_member(summary, "data") ? "data" : "values");

    return bc_member(find_named(list ? list : summary, "name", name), "value");
}

/* --jsonbin writes float32 times into a folder beside the JSON file. */
static void add_side_file(BcInput *input, BcValue value, const char *written)
{
    g_autofree char *parent = g_path_get_dirname(written), *file = g_path_get_basename(written);
    g_autofree char *folder = g_path_get_basename(parent),
                    *beside = g_path_get_dirname(input->name);
    g_autofree char *path = g_build_filename(beside, folder, file, NULL);
    bool present = g_str_has_suffix(folder, "-bin") && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    size_t size = 0;
    g_autofree char *bytes =
        present ? bc_file_read(path, input->side_bytes_left, &size, NULL) : NULL;

    if (!bytes) {
        bc_input_warn(input, "cannot read the samples in %s; the summary is used", path);
        return;
    }
    input->side_bytes_left -= size;

    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(double));

    for (size_t at = 0; at + sizeof(float) <= size; at += sizeof(float)) {
        float seconds;

        memcpy(&seconds, bytes + at, sizeof seconds);
        g_array_append_vals(samples, &(double){ seconds }, 1);
    }
    bc_input_add_all(input, value, samples);
}

static void read_summaries(BcInput *input, const char *name, const cJSON *summaries)
{
    const cJSON *side = find_named(summaries, "tag", "nv/json/bin:nv/cold/sample_times");
    const char *side_file = cJSON_GetStringValue(summary_field(side, "filename"));
    bool first = true;

    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
        const cJSON *tagged = find_named(summaries, "tag", metrics[i].tag);
        const cJSON *summary = tagged ? tagged : find_named(summaries, "name", metrics[i].old_name);
        BcValue value = describe(name, i, first);

        if (!summary)
            continue;
        value.value = bc_item_number(summary_field(summary, "value"));
        bc_input_add(input, value);
        if (first && side_file)
            add_side_file(input, value, side_file);
        first = false;
    }
    if (first)
        add_skip(input, name, "it reports no time");
}

static const char *item_text(const cJSON *item)
{
    g_autoptr(GString) text = g_string_new(NULL);

    bc_item_append(text, item);
    return bc_intern(text->str);
}

static void read_benchmark(BcInput *input, const cJSON *benchmark, void *data)
{
    Cards *cards = data;
    const char *family = bc_member_text(benchmark, "name");
    const cJSON *states = bc_member(benchmark, "states"), *state;

    cJSON_ArrayForEach (state, states) {
        g_autoptr(GString) name = g_string_new(family);
        const char *id = item_text(bc_member(state, "device"));
        const char *axes =
            state->string
                ? state->string
                : bc_member_text(state, bc_member(state, "name") ? "name" : "description");

        if (axes && g_str_has_prefix(axes, "Device="))
            axes = strchr(axes, ' ') ? strchr(axes, ' ') + 1 : NULL;
        if (axes && *axes)
            g_string_append_printf(name, " %s", axes);
        select_card(input, cards, id, g_hash_table_lookup(cards->models, id), name);
        if (cJSON_IsTrue(bc_member(state, "is_skipped")))
            add_skip(input, name->str, bc_member_text(state, "skip_reason"));
        else
            read_summaries(input, name->str, bc_member(state, "summaries"));
        if (input->error)
            return;
    }
}

static void read_json(BcInput *input)
{
    g_autoptr(cJSON) devices = bc_document_member(input, "devices");
    g_auto(Cards) cards = new_cards();
    const cJSON *device;

    cJSON_ArrayForEach (device, devices)
        g_hash_table_insert(cards.models, (gpointer)item_text(bc_member(device, "id")),
                            (gpointer)bc_intern(bc_member_text(device, "name")));
    bc_document_rows(input, "benchmarks", read_benchmark, &cards);
}

static bool knows_json(const cJSON *outline)
{
    const cJSON *benchmarks = bc_member(outline, "benchmarks");

    return benchmarks && (bc_member(benchmarks->child, "states") ||
                          (bc_member(outline, "devices") && !benchmarks->child));
}

const BcFormatReader bc_nvbench_json = { "nvbench", knows_json, .read = read_json };

static const char *const csv_titles[] = { "Benchmark", "Device", "Device Name", "Skipped", NULL };

/*
 * Returns the cell as an axis's value, or NULL if it is a result. A later benchmark's axes follow
 * the first one's results, so there a result is known by its title, or by the digits of a
 * measurement.
 */
static const char *axis_value(const BcTable *table, int column,
                              char rounded[G_ASCII_DTOSTR_BUF_SIZE])
{
    static const char *const results[] = {
        "Benchmark", "Device",   "Device Name", "Skipped",   "Samples",
        "Noise",     "Batch",    "BWUtil",      "BWPeak",    "HBWPeak",
        "LoadEff",   "StoreEff", "L1HitRate",   "L2HitRate", NULL,
    };
    static const char *const units[] = { "sec", "elem/sec", "bytes", "bytes/sec", NULL };
    const char *title = table->titles->pdata[column], *cell = bc_table_cell(table, column);
    double number;

    if (!cell || bc_name_index(results, title) >= 0 ||
        bc_name_index(units, bc_title_unit(title)) >= 0)
        return NULL;
    if (!strpbrk(cell, ".,") || !bc_number_parse(cell, strchr(cell, ',') ? ',' : '.', &number))
        return cell;

    /* A swept 0.0003 is written as 0.00030000000000000003. */
    g_ascii_formatd(rounded, G_ASCII_DTOSTR_BUF_SIZE, "%.7g", number);
    if (fabs(g_ascii_strtod(rounded, NULL) - number) <= 1e-13 * fabs(number))
        return rounded;
    return column < bc_table_column(table, "Skipped") ? cell : NULL;
}

static void append_axes(const BcTable *table, GString *name)
{
    static const char power[] = " (pow2)";

    for (int i = 0; i < (int)table->titles->len; i++) {
        const char *title = table->titles->pdata[i];
        bool is_power = g_str_has_suffix(title, power);
        char buffer[G_ASCII_DTOSTR_BUF_SIZE];
        const char *value = axis_value(table, i, buffer);

        if (value)
            g_string_append_printf(name, " %.*s=%s",
                                   (int)(strlen(title) - is_power * strlen(power)), title, value);

        /* The same number follows in full. */
        i += is_power;
    }
}

static void read_csv(BcInput *input)
{
    g_auto(BcTable) table = { 0 };
    g_auto(Cards) cards = new_cards();

    bc_table_open(&table, input, csv_titles);
    while (bc_table_next_whole(&table)) {
        g_autoptr(GString) name = g_string_new(bc_table_text(&table, "Benchmark"));
        bool first = true;

        append_axes(&table, name);
        select_card(input, &cards, bc_table_text(&table, "Device"),
                    bc_table_text(&table, "Device Name"), name);
        for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
            BcValue value = describe(name->str, i, first);

            if (metrics[i].title &&
                bc_table_number(&table, bc_table_column(&table, metrics[i].title), &value.value)) {
                bc_input_add(input, value);
                first = false;
            }
        }
        if (first)
            add_skip(input, name->str, NULL);
    }
}

const BcFormatReader bc_nvbench_csv = { "nvbench", .titles = csv_titles, .read = read_csv };
