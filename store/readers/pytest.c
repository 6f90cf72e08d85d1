/* pytest-benchmark JSON. */
#include "store/readers/formats.h"

static void read_benchmark(BcInput *input, const cJSON *benchmark, G_GNUC_UNUSED void *data)
{
    const cJSON *stats = bc_member(benchmark, "stats"), *samples = bc_member(stats, "data");
    bool has_median = bc_member(stats, "median");
    BcValue value = {
        .benchmark =
            bc_member_text(benchmark, bc_member(benchmark, "fullname") ? "fullname" : "name"),
        .metric = "time",
        .unit = "s",
        .value = bc_member_number(stats, has_median ? "median" : "mean"),
        .basis = has_median ? BC_BASIS_MEDIAN : BC_BASIS_MEAN,
        .main = true,
    };

    bc_input_expect_new(input, value.benchmark, value.metric);
    bc_input_add(input, value);
    if (cJSON_GetArraySize(samples) == bc_member_number(stats, "rounds"))
        bc_input_add_samples(input, value, samples);
}

static void read_json(BcInput *input)
{
    bc_document_rows(input, "benchmarks", read_benchmark, NULL);
}

static bool knows_json(const cJSON *outline)
{
    const cJSON *benchmarks = bc_member(outline, "benchmarks");

    return benchmarks &&
           (bc_member(outline, "machine_info") || bc_member(benchmarks->child, "stats"));
}

const BcFormatReader bc_pytest_json = { "pytest-benchmark", knows_json, .read = read_json };
