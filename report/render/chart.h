/* One series drawn with Braille dots, for a terminal or a code block. */
#pragma once

#include "report/analysis/timeline.h"

typedef struct {
    guint position; /* of a commit that the series has */
    const char *sign;
} BcChartMark;

/* Returns lines of text; free them with g_free. @marks are BcChartMark, shown under the chart. */
char *bc_render_chart(const BcTimeline *timeline, const BcSeries *series, const GArray *marks);
