/* Lines up the series that differ only in testbed, variant or suite. */
#pragma once

#include "report/analysis/pool.h"

/* The words for BC_PART_SUITE to BC_PART_TESTBED, ended by NULL. */
extern const char *const bc_cell_part_names[];

typedef struct {
    const char *group; /* what else tells it from rows of the same name; interned, or NULL */
    BcMeasure measure;
    GHashTable *by_column; /* a column's name -> BcPooled */
} BcSideRow;

typedef struct {
    GPtrArray *columns; /* interned names, sorted; the one that ratios divide by is first */
    GPtrArray *rows;    /* of BcSideRow, in the order first seen */
} BcSideBySide;

/* @series are BcPooled and must outlive it. @against is a pattern for the first column, or NULL. */
BcSideBySide *bc_side_by_side(GPtrArray *series, BcPart by, const char *against, GError **error);
void bc_side_by_side_free(BcSideBySide *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcSideBySide, bc_side_by_side_free)

/* NULL where the column lacks the row. */
const BcPooled *bc_side_series(const BcSideBySide *table, const BcSideRow *row, guint column);

/* These give NAN where there is none. A ratio is the column's value over the first column's. */
double bc_side_value(const BcSideBySide *table, const BcSideRow *row, guint column);
double bc_side_ratio(const BcSideBySide *table, const BcSideRow *row, guint column);
