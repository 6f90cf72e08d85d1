#include "report/render/chart.h"

#include "report/render/quantity.h"
#include "report/render/series.h"

#include <math.h>

#define COLUMNS 64
#define ROWS 10
#define DOTS_ACROSS 2
#define DOTS_DOWN 4
#define LABEL_WIDTH 12
#define BRAILLE 0x2800

typedef struct {
    guint8 dots[ROWS][COLUMNS];
    double low, high;
    guint first, last; /* positions */
} Canvas;

static int x_of(const Canvas *canvas, guint position)
{
    return (int)((guint64)(position - canvas->first) * (COLUMNS * DOTS_ACROSS - 1) /
                 MAX(canvas->last - canvas->first, 1));
}

static int y_of(const Canvas *canvas, double value)
{
    double depth = (canvas->high - value) / (canvas->high - canvas->low);

    return depth > 0 ? (int)lround(fmin(depth, 1) * (ROWS * DOTS_DOWN - 1)) : 0;
}

static void draw_line(Canvas *canvas, const BcPoint *from, const BcPoint *to)
{
    static const guint8 bits[DOTS_DOWN][DOTS_ACROSS] = {
        { 1, 8 }, { 2, 16 }, { 4, 32 }, { 64, 128 }
    };
    int x = x_of(canvas, from->position), dx = x_of(canvas, to->position) - x;
    int y = y_of(canvas, from->value), dy = y_of(canvas, to->value) - y;
    int steps = MAX(dx, abs(dy));

    for (int i = 0; i <= steps; i++) {
        double along = steps > 0 ? (double)i / steps : 0;
        long across = x + lround(dx * along), down = y + lround(dy * along);

        canvas->dots[down / DOTS_DOWN][across / DOTS_ACROSS] |=
            bits[down % DOTS_DOWN][across % DOTS_ACROSS];
    }
}

static void draw(Canvas *canvas, const BcSeries *series)
{
    for (guint i = 0; i < series->points->len; i++) {
        canvas->low = fmin(canvas->low, bc_series_point(series, i)->value);
        canvas->high = fmax(canvas->high, bc_series_point(series, i)->value);
    }

    /* A steady series must look flat, so the height is never less than 5%. */
    double spare = fmax(0.05 * fabs(canvas->high) - (canvas->high - canvas->low), 0) / 2;

    canvas->low -= spare;
    canvas->high += spare;
    for (guint i = 0; i < series->points->len; i++)
        draw_line(canvas, bc_series_point(series, i > 0 ? i - 1 : 0), bc_series_point(series, i));
}

static void append_row(GString *out, const Canvas *canvas, int row, const char *unit)
{
    bool labelled = row % 3 == 0;
    double value = canvas->high - (canvas->high - canvas->low) * row / (ROWS - 1);
    g_autofree char *label = labelled ? bc_format_quantity(value, unit) : g_strdup("");

    g_string_append_printf(out, "%*s%s %s", (int)MAX(LABEL_WIDTH - g_utf8_strlen(label, -1), 0), "",
                           label, labelled ? "┤" : "│");
    for (int column = 0; column < COLUMNS; column++)
        g_string_append_unichar(out, canvas->dots[row][column] ? BRAILLE + canvas->dots[row][column]
                                                               : ' ');
    g_string_append_c(out, '\n');
}

char *bc_render_chart(const BcTimeline *timeline, const BcSeries *series, const GArray *marks)
{
    Canvas canvas = { .low = INFINITY,
                      .high = -INFINITY,
                      .first = bc_series_point(series, 0)->position,
                      .last = bc_series_last(series)->position };
    const char *signs[COLUMNS] = { 0 };
    GString *out = g_string_new(NULL);

    draw(&canvas, series);
    for (int row = 0; row < ROWS; row++)
        append_row(out, &canvas, row, series->measure.unit);
    for (guint i = marks->len; i-- > 0;) {
        const BcChartMark *mark = &g_array_index(marks, BcChartMark, i);

        signs[x_of(&canvas, mark->position) / DOTS_ACROSS] = mark->sign;
    }
    g_string_append_printf(out, "%*s └", LABEL_WIDTH, "");
    for (int column = 0; column < COLUMNS; column++)
        g_string_append(out, signs[column] ? signs[column] : "─");
    g_string_append_printf(out, "\n%*s  %-*s%*s\n", LABEL_WIDTH, "", COLUMNS / 2,
                           bc_day_text(bc_timeline_stop(timeline, canvas.first)->time), COLUMNS / 2,
                           bc_day_text(bc_timeline_stop(timeline, canvas.last)->time));
    return g_string_free(out, false);
}
