/* Values over commits. */
#pragma once

#include "report/analysis/timeline.h"
#include "report/render/page.h"

/* A chart for one series; else a line for each, at most @most of them, those that moved first. */
void bc_page_history(BcPage *page, const BcTimeline *timeline, guint most);

/* Every point as JSON or CSV, handed to @write a series at a time: there can be millions. */
void bc_write_history(const BcTimeline *timeline, BcFormat format, void (*write)(const char *text));
