/* How cells and series are named in every output. */
#pragma once

#include "report/render/page.h"
#include "store/history.h"
#include "store/json.h"

/* The first characters of a commit's id, interned. Names that are no id stay whole. */
const char *bc_short_commit(const char *commit);

/* "kernels [sm_90] on cuda/NVIDIA H100", interned. A default testbed is left out. */
const char *bc_cell_label(const BcCell *cell);

/* "A run of kernels: crashed: ...", interned. */
const char *bc_outcome_sentence(const BcRecord *record);

/* The benchmark, and after it the metric unless that is its own; for a page's cell. */
const char *bc_page_measure(BcPage *page, const BcMeasure *measure, bool own_metric);

/* "skipped" or "failed", in its colour. */
const char *bc_page_status(BcPage *page, BcStatus status);

/* The columns suite, variant, testbed, benchmark, metric, unit and better, and their cells. */
void bc_page_series_columns(BcPage *page);
void bc_page_series_cells(BcPage *page, const BcCell *cell, const BcMeasure *measure);

/* The same as JSON keys. */
void bc_json_add_cell(cJSON *object, const BcCell *cell);
void bc_json_add_series(cJSON *object, const BcCell *cell, const BcMeasure *measure);

/* Foreign text as one word of a command. */
const char *bc_page_shell_word(BcPage *page, const char *text);

/* The line that accepts @change with some room for noise. @commit names a past step, or is NULL. */
const char *bc_page_accept_command(BcPage *page, const char *benchmark, double change,
                                   double resolution, const char *commit);

/* Whether a table of @history's series needs to name their cells. */
bool bc_history_has_many_cells(const BcHistory *history);

/* "2026-03-31" in UTC, interned. */
const char *bc_day_text(gint64 seconds);

/* Fills @values with at most @most that stand for the whole series, and returns their number. */
size_t bc_series_outline(const BcSeries *series, double *values, size_t most);
