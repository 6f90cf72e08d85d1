#include "report/render/quantity.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

const BcMultiples bc_multiples[] = {
    { "s", 1e-12, 1000, { "ps", "ns", "µs", "ms", "s" } },
    { "B", 1, 1024, { "B", "KiB", "MiB", "GiB", "TiB" } },
    { "B/s", 1, 1000, { "B/s", "kB/s", "MB/s", "GB/s" } },
    { "1/s", 1, 1000, { "/s", "k/s", "M/s", "G/s", "T/s" } },
    { "FLOP/s", 1, 1000, { "FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s" } },
    { "J", 1e-9, 1000, { "nJ", "µJ", "mJ", "J", "kJ" } },
    { 0 },
};

static const char *rescale(double *value, const char *unit)
{
    for (const BcMultiples *scale = bc_multiples; scale->unit; scale++) {
        if (*value == 0 || g_strcmp0(scale->unit, unit) != 0)
            continue;

        const char *const *name = scale->names;

        /* The half keeps 999.7 ns from rounding up to "1000 ns". */
        for (*value /= scale->smallest; name[1] && fabs(*value) >= scale->step - 0.5; name++)
            *value /= scale->step;
        return *name;
    }
    return unit ? unit : "";
}

static const char *digits_for(double size, bool is_count)
{
    if (size >= 1e15 || size < 0.9995)
        return "%.3g";
    if (is_count || size >= 99.95)
        return "%.0f";
    return size >= 9.995 ? "%.1f" : "%.2f";
}

char *bc_format_quantity(double value, const char *unit)
{
    double scaled = value;
    const char *name = rescale(&scaled, unit);
    bool is_count = scaled == value && value == floor(value) && !g_str_equal(name, "s");
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(number, sizeof number, digits_for(fabs(scaled), is_count), scaled);
    return g_strconcat(number, *name && *name != '%' && *name != '/' ? " " : "", name, NULL);
}
