/* Bencher Metric Format: {benchmark: {measure: {"value": number}}}. */
#include "store/readers/formats.h"

/* The file has no units; these measures are built into Bencher. */
static const char *const measures[] = { "latency", "throughput", "file-size", "build-time", NULL };
static const char *const units[] = { "ns", "ops/s", "B", "s" };

static void read_measure(BcInput *input, const char *benchmark, const cJSON *measure)
{
    int known = bc_name_index(measures, measure->string);

    if (!bc_member(measure, "value"))
        bc_input_fail(input, "a measure of '%.200s' has no \"value\"; add one", benchmark);
    bc_input_add(input, (BcValue){ benchmark, measure->string, known < 0 ? NULL : units[known],
                                   .value = bc_member_number(measure, "value") });
}

static void read_json(BcInput *input)
{
    bc_document_enter(input, '{');
    for (cJSON *name; (name = bc_document_key(input)); cJSON_Delete(name)) {
        g_autoptr(cJSON) benchmark = bc_document_value(input);
        const cJSON *measure;

        cJSON_ArrayForEach (measure, benchmark)
            read_measure(input, name->valuestring, measure);
    }
}

static bool knows_json(const cJSON *outline)
{
    return cJSON_IsObject(outline) && cJSON_IsObject(outline->child) &&
           cJSON_IsNumber(bc_member(outline->child->child, "value"));
}

const BcFormatReader bc_bencher_json = { "bencher", knows_json, .read = read_json };
