/* Formats that are only a pattern or a column list. */
#include "store/readers/formats.h"

#define VALUES(...)                                                                                \
    (const BcLayoutValue[])                                                                        \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }
#define VALUE(field, metric, unit)                                                                 \
    {                                                                                              \
        field, metric, unit, BC_BETTER_UNKNOWN                                                     \
    }
#define LAYOUTS(...)                                                                               \
    (const BcLayoutSpec[])                                                                         \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

#define NUMBER "[0-9][0-9.e+-]*+"
#define RUST_FAILURE "^thread 'main'[^']*? panicked at|^error: bench failed"

/* clang-format off */

/* A long name stands on the line before. Changes have no spaces before their units, so no match. */
#define CRITERION_ESTIMATE(word, ...) {                                                            \
    .heading = "^(?<benchmark>\\S(?:.*?\\S)?\?)(?:$| ++time: ++\\[)",                               \
    .pattern = "(?<!\\S)" word ": ++\\[\\S++ ++\\S++ ++(?<value>" NUMBER ") ++(?<unit>\\S++) ",     \
    .values = VALUES(VALUE("value", word, NULL)),                                                  \
    .decimal_mark = '.', __VA_ARGS__ }

const BcFormatReader bc_criterion_console = {
    "criterion",
    .signature = "time: ++\\[[0-9.]++ \\S++ [0-9.]++ \\S++ [0-9.]++ \\S+\\]"
                 "|^Benchmarking .*: Warming up for",
    .layouts = LAYOUTS(CRITERION_ESTIMATE("time", .failure = RUST_FAILURE),
                       CRITERION_ESTIMATE("thrpt", .failure = NULL)),
};

#define LIBTEST_NAME "^\\s*+test (?<benchmark>.*?\\S) ++\\.\\.\\."

const BcFormatReader bc_libtest = {
    "libtest",
    .signature = "^[ \\t]*+test .*\\.\\.\\. bench:|^running \\d++ tests?$",
    .layouts = LAYOUTS({
        .heading = LIBTEST_NAME,
        .pattern = "(?:^|\\.\\.\\. )bench: ++(?<value>[0-9,.]++) (?<metric>(?<unit>\\S++))"
                   "(?:[^=]*+= (?<rate>\\d++) MB/s)?",
        .values = VALUES(VALUE("value", NULL, NULL), VALUE("rate", "MB/s", "MB/s")),
        .failure = "^error: bench failed",
        .decimal_mark = '.',
    }, {
        .pattern = LIBTEST_NAME " (?<failed>FAILED)",
        .values = VALUES(VALUE("failed", "ns/iter", "ns/iter")),
        .failed = "failed",
    }),
};

const BcFormatReader bc_hyperfine_console = {
    "hyperfine",
    .signature = "^ ++Time \\((?:mean ± σ|abs ≡)\\):",
    .layouts = LAYOUTS({
        .heading = "^Benchmark #?\\d++: (?<benchmark>.+)",
        .pattern = "^ ++Time \\([^)]++\\): ++(?<time>" NUMBER ") (?<unit>\\S++)",
        .values = VALUES(VALUE("time", NULL, NULL)),
        .failure = "^ *+Warning: Ignoring non-zero exit|^Error: Command terminated",
        .decimal_mark = '.',
    }),
};

#define PYTEST_HEADER "^Name \\(time in (?<unit>\\w++)\\) ++Min ++Max ++Mean ++StdDev ++Median"
#define PYTEST_NUMBER "[0-9,]++\\.\\d{4}"

const BcFormatReader bc_pytest_console = {
    "pytest-benchmark",
    .signature = PYTEST_HEADER,
    .layouts = LAYOUTS({
        .heading = PYTEST_HEADER,
        .pattern = "^(?<benchmark>\\S(?:.*?\\S)?\?)(?: ++" PYTEST_NUMBER "(?: \\(\\S+\\))?){4}"
                   " ++(?<time>" PYTEST_NUMBER ")",
        .values = VALUES(VALUE("time", NULL, NULL)),
        .failure = "^(?:FAILED|ERROR) \\S+::",
        .decimal_mark = '.',
    }),
};

#define NVBENCH_RUN "^Run: ++(?:\\[\\d++/\\d++\\] )?(?<benchmark>.+)"

const BcFormatReader bc_nvbench_console = {
    "nvbench",
    .signature = "^Run: ++.*\\[Device=\\d",
    .layouts = LAYOUTS({
        .heading = NVBENCH_RUN,
        .pattern = "^(?:Pass: Cold: (?<gpu>" NUMBER ")ms GPU, (?<cpu>" NUMBER ")ms CPU"
                   "|(?<failed>Fail): )",
        .values = VALUES(VALUE("gpu", "nv/cold/time/gpu/mean", "ms"),
                         VALUE("cpu", "nv/cold/time/cpu/mean", "ms")),
        .failed = "failed",
        .decimal_mark = '.',
    }),
};

const BcFormatReader bc_primbench_csv = {
    "primbench",
    .titles = (const char *const[]){ "name", "bytes_per_second", "noise_percent", NULL },
    .layouts = LAYOUTS({
        .name = "{name}",
        .values = VALUES(VALUE("bytes_per_second", NULL, "B/s"),
                         VALUE("items_per_second", NULL, "1/s")),
    }),
};

/* The programs from before Google Benchmark. Their "GB" is 2^30. A distribution clears the lambda. */
const BcFormatReader bc_rocrand_text = {
    "rocrand",
    .signature = "GSample/s, AvgTime \\(1 trial\\) = ",
    .layouts = LAYOUTS({
        .heading = "^(?<engine>\\w++):$|^(?|  (?<distribution>[\\w-]++):(?<lambda>)$"
                   "|(){0} ++lambda (?<lambda>\\S++))",
        .pattern = "^ *+Throughput = ++(?<rate>" NUMBER ") GB/s,[^(]*+\\(1 trial\\) = ++"
                   "(?<time>" NUMBER ") ms,.*Size = (?<size>\\d++)",
        .name = "{engine}/{distribution}/{lambda}/{size}",
        .values = VALUES(VALUE("rate", "Throughput", "GiB/s"), VALUE("time", "AvgTime", "ms")),
        .decimal_mark = '.',
    }),
};

#define BABELSTREAM_DEVICE "^\\s*+Using (?<backend>\\w++) device (?<device>.+)"

/* Old versions also reject the dot product's sum for mere rounding, and still exit 0. */
#define BABELSTREAM_FAILURE "Validation failed on (?!sum)|FAILED validation"

/* The times have too few digits to gate. */
const BcFormatReader bc_babelstream_text = {
    "babelstream",
    .signature = "^[ \\t]*+Function ++\\S++ ++Min \\(sec\\)",
    .layouts = LAYOUTS({
        .heading = BABELSTREAM_DEVICE "|^\\s*+Function ++(?<unit>\\S++)"
                   "|^\\s*+Precision: (?<precision>\\w++)|^\\s*+Array size: (?<size>\\S++ \\w++)",
        .pattern = "^\\s*+(?<kernel>[A-Za-z]++) ++(?<bandwidth>" NUMBER ")(?: ++" NUMBER "){3}$",
        .name = "{kernel}/{precision}/{size}",
        .values = VALUES(VALUE("bandwidth", NULL, NULL)),
        .testbed = "{backend}/{device}",
        .failure = BABELSTREAM_FAILURE,
        .decimal_mark = '.',
    }),
};

/* The title of the column follows the option for the unit. */
#define BABELSTREAM_COLUMN(spelling, unit) {                                                       \
    .heading = BABELSTREAM_DEVICE,                                                                 \
    .name = "{function}/{sizeof}/{n_elements}",                                                    \
    .values = VALUES(VALUE("max_" spelling "_per_sec", "bandwidth", unit)),                        \
    .testbed = "{backend}/{device}",                                                               \
    .failure = BABELSTREAM_FAILURE }

const BcFormatReader bc_babelstream_csv = {
    "babelstream",
    .titles = (const char *const[]){ "function", "num_times", "n_elements", NULL },
    .layouts = LAYOUTS(BABELSTREAM_COLUMN("MB", "MB/s"), BABELSTREAM_COLUMN("MiB", "MiB/s"),
                       BABELSTREAM_COLUMN("GB", "GB/s"), BABELSTREAM_COLUMN("GiB", "GiB/s"),
                       BABELSTREAM_COLUMN("TB", "TB/s"), BABELSTREAM_COLUMN("TiB", "TiB/s"),
                       BABELSTREAM_COLUMN("gbytes", "GB/s"), BABELSTREAM_COLUMN("gibytes", "GiB/s"),
                       BABELSTREAM_COLUMN("mibytes", "MiB/s"), BABELSTREAM_COLUMN("mbytes", "MB/s")),
};

/* A count of wrong values is a whole number; old versions print the largest error there instead. */
#define NCCL_RATE "\\d++\\.[0-9e+]++"
#define NCCL_GROUP(place) " ++(?<" place "time>" NUMBER ") ++(?<" place "algbw>" NCCL_RATE ")"     \
                          " ++(?<" place "busbw>" NCCL_RATE ") ++\\S++"
#define NCCL_WRONG "(?:" NCCL_RATE " ++){2}(?<failed>[1-9]\\d*+)(?!\\S)"

const BcFormatReader bc_nccl_tests = {
    "nccl-tests",
    .signature = "# ++size ++count [^#\\n]*algbw ++busbw|# nThread \\d++ nGpus",
    .layouts = LAYOUTS({
        .heading = "# Collective test starting: (?<collective>\\w+?)(?:_perf)?$"
                   "|# ++Rank ++0 [^[]*+\\[[^]]*+\\] (?<device>.+)",
        /* mpirun may put a tag before each line. */
        .pattern = "^(?:\\S+:)? *+(?<size>\\d++) ++\\d++ ++(?<type>[a-z]\\w*+)"
                   "(?: ++(?:none|(?<op>[a-z]++)))?(?: ++(?:-1|0|(?<root>\\d++)))?"
                   "(?=\\s++\\S++(?:(?: ++\\S++){4})? ++" NCCL_WRONG "|)"
                   NCCL_GROUP("") "(?:" NCCL_GROUP("in_") ")?",
        .name = "{collective}/{type}/{op}/{root}/{size}",
        .values = VALUES(VALUE("time", "out-of-place time", "us"),
                         VALUE("algbw", "out-of-place algbw", "GB/s"),
                         VALUE("busbw", "out-of-place busbw", "GB/s"),
                         VALUE("in_time", "in-place time", "us"),
                         VALUE("in_algbw", "in-place algbw", "GB/s"),
                         VALUE("in_busbw", "in-place busbw", "GB/s")),
        .testbed = "{device}",
        .failed = "failed",
        .failure = "Test (?:\\w++ )?failure|Out of bounds values : \\d++ FAILED",
        .decimal_mark = '.',
    }),
};

#define SAMPLE_FAILURE "Result ?= FAIL|CUDA error at"
#define BANDWIDTH_DEVICE "^\\s*+Device \\d++: (?<device>.+)"

const BcFormatReader bc_bandwidth_test = {
    "bandwidthTest",
    .signature = "\\[CUDA Bandwidth Test\\]|Transfer Size \\(Bytes\\)|^bandwidthTest-",
    .layouts = LAYOUTS({
        .heading = BANDWIDTH_DEVICE "|^\\s*+(?<direction>\\w++ to \\w++) Bandwidth"
                   "|^\\s*+(?<memory>\\w++) Memory Transfers|Bandwidth ?\\((?<unit>\\w++/s)\\)",
        .pattern = "^\\s*+(?<size>\\d++)\\s++(?<bandwidth>\\d++\\.\\d++)$",
        .name = "{direction}/{memory}/{size}",
        .values = VALUES(VALUE("bandwidth", "Bandwidth", NULL)),
        .testbed = "{device}",
        .failure = SAMPLE_FAILURE,
        .decimal_mark = '.',
    }, {
        .heading = BANDWIDTH_DEVICE,
        .pattern = "^(?<test>bandwidthTest-[^,]++), Bandwidth = (?<bandwidth>" NUMBER ")"
                   " (?<unit>[^,]++),.*? Size = (?<size>\\d++) bytes",
        .name = "{test}/{size}",
        .values = VALUES(VALUE("bandwidth", "Bandwidth", NULL)),
        .testbed = "{device}",
        .decimal_mark = '.',
    }),
};

/* The time has two digits. A device that is one word, such as "Hopper", is an architecture. */
const BcFormatReader bc_matrix_mul = {
    "matrixMul",
    .signature = "Performance= [0-9.]++ GFlop/s, Time= |^\\[Matrix Multiply ",
    .layouts = LAYOUTS({
        .heading = "^\\s*+GPU Device \\d++: \"(?<device>[^\" 0-9]*+[^\"]++)\"",
        .pattern = "^(?<label>.*?)Performance= (?<rate>" NUMBER ") GFlop/s,"
                   " Time= (?<time>" NUMBER ") msec(?:, Size= (?<size>\\d++))?",
        .name = "matrixMul/{size}/{label}",
        .values = VALUES(VALUE("rate", "Performance", "GFlop/s"), VALUE("time", "Time", "msec")),
        .testbed = "{device}",
        .failure = SAMPLE_FAILURE,
        .decimal_mark = '.',
    }),
};

/* clang-format on */
