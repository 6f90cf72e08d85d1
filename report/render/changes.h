/* Steps, drift and noise. The timeline must have its trends. */
#pragma once

#include "report/analysis/timeline.h"
#include "report/render/page.h"

/* With @all, text and Markdown are not cut short. Free each result with g_free. */
char *bc_render_changes(const BcTimeline *timeline, BcStyle style, bool all);

/* Only the worst of those that are neither fixed nor accepted; "" when there are none. */
char *bc_render_open_changes(const BcTimeline *timeline, BcStyle style);
