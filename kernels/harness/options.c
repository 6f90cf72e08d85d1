#include "internal.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_FLAGS = 32, MAX_COUNT = 100000 };

static const double default_min_seconds = 0.03;

static void print_help(const char *program, const BcFlag *flags)
{
    printf("Usage: %s [FLAG...]\n\n", program);
    for (; flags->name; flags++)
        printf("  --%s%s%s\n      %s\n", flags->name, flags->argument ? "=" : "",
               flags->argument ? flags->argument : "", flags->help);
}

/* As in Google Benchmark, BENCHMARK_FILTER is the default of --benchmark_filter, and so on. */
static void read_variable(const BcFlag *flag)
{
    char name[64] = "";

    for (size_t i = 0; flag->name[i] && i + 1 < sizeof name; i++)
        name[i] = (char)toupper(flag->name[i]);
    const char *value = getenv(name);
    if (value && *value)
        *flag->value = value;
}

static bool read_flags(int argc, char **argv, const BcFlag *flags)
{
    struct option table[MAX_FLAGS + 1] = { 0 };
    int index = 0, found = 0;

    for (size_t i = 0; flags[i].name; i++)
        table[i] = (struct option){
            .name = flags[i].name,
            .has_arg = flags[i].argument ? required_argument : optional_argument,
            .val = 1,
        };
    optind = 0;
    while ((found = getopt_long(argc, argv, "", table, &index)) == 1) {
        const bool off =
            !flags[index].argument && optarg && (!strcmp(optarg, "false") || !strcmp(optarg, "0"));
        const char *value = flags[index].argument ? optarg : "";

        *flags[index].value = off ? NULL : value;
    }
    if (found == -1 && optind == argc)
        return true;
    if (found == -1)
        fprintf(stderr, "%s: unexpected argument '%s'\n", argv[0], argv[optind]);
    fprintf(stderr, "Try '%s --help'.\n", argv[0]);
    return false;
}

static bool are_valid(const char *program, const BcFlag *flags)
{
    for (const BcFlag *flag = flags; flag->name; flag++) {
        const char *expected = flag->validate && *flag->value ? flag->validate(*flag->value) : NULL;

        if (expected) {
            fprintf(stderr, "%s: --%s=%s: expected %s\n", program, flag->name, *flag->value,
                    expected);
            return false;
        }
    }
    return true;
}

static bool is_count(double value)
{
    return value >= 1 && value <= MAX_COUNT && value == floor(value);
}

static const char *validate_min_time(const char *text)
{
    char *unit = NULL;
    const double value = strtod(text, &unit);
    const bool is_time = unit != text && (!*unit || !strcmp(unit, "s"));

    if (is_time ? value >= 0 && isfinite(value) : !strcmp(unit, "x") && is_count(value))
        return NULL;
    return "seconds, as in 0.5s, or samples, as in 10x";
}

static const char *validate_count(const char *text)
{
    char *rest = NULL;

    return is_count(strtod(text, &rest)) && !*rest ? NULL : "a whole number from 1 to 100000";
}

static const char *validate_format(const char *text)
{
    return !strcmp(text, "json") || !strcmp(text, "console") ? NULL : "json or console";
}

static bool compile_filter(BcOptions *options, const char *text)
{
    const char *pattern = !strcmp(text, "all") ? "" : text;

    options->filter_excludes = *pattern == '-';
    if (!regcomp(&options->filter, pattern + options->filter_excludes, REG_EXTENDED | REG_NOSUB))
        return true;
    fprintf(stderr, "%s: --benchmark_filter=%s: expected a regular expression\n", options->program,
            text);
    return false;
}

bool bc_options_read(BcOptions *options, int argc, char **argv, const BcFlag *flags)
{
    const char *list = NULL, *filter = "", *min_time = NULL, *repetitions = "1", *help = NULL;
    const char *format = isatty(STDOUT_FILENO) ? "console" : "json", *out_format = "json";
    const char *glance = NULL;
    BcFlag all[MAX_FLAGS + 1] = {
        { "benchmark_filter", "REGEX", "Run the matching names; a leading - runs the others",
          &filter, NULL },
        { "benchmark_min_time", "SECONDS|Nx",
          "Sample for at least this long (from 1 s, also energy), or exactly N times", &min_time,
          validate_min_time },
        { "benchmark_repetitions", "N", "Sample N times as much", &repetitions, validate_count },
        { "benchmark_format", "json|console", "Standard output; console on a terminal", &format,
          validate_format },
        { "benchmark_out", "FILE", "Also write the results to a file", &options->out, NULL },
        { "benchmark_out_format", "json|console", "That file's format", &out_format,
          validate_format },
    };
    size_t count = 0;

    *options = (BcOptions){ .program = argv[0], .min_seconds = default_min_seconds };
    for (; all[count].name; count++)
        read_variable(&all[count]);
    all[count++] = (BcFlag){ "benchmark_list_tests", NULL, "Print the names", &list, NULL };
    all[count++] =
        (BcFlag){ "glance", NULL, "Take a rough time, and check no answer", &glance, NULL };
    all[count++] = (BcFlag){ "help", NULL, "Print this help", &help, NULL };
    while (flags && flags->name && count < MAX_FLAGS)
        all[count++] = *flags++;

    if (!read_flags(argc, argv, all) || !are_valid(argv[0], all))
        return false;
    if (help) {
        print_help(argv[0], all);
        exit(0);
    }
    options->list = list;
    options->glance = glance;
    options->console = !strcmp(format, "console");
    options->out_console = !strcmp(out_format, "console");
    options->repetitions = (unsigned)strtod(repetitions, NULL);
    if (min_time && min_time[strlen(min_time) - 1] == 'x')
        options->exact_samples = (unsigned)strtod(min_time, NULL);
    else if (min_time)
        options->min_seconds = strtod(min_time, NULL);
    return compile_filter(options, filter);
}
