/* The readers. A new format is one of these, and a row of the table in readers.c. */
#pragma once

#include "store/readers/document.h"
#include "store/readers/layout.h"

typedef struct {
    const char *name; /* one tool's JSON, CSV and console output share it */

    /* JSON: judges the outline of a document (bc_document_sniff); `read` then reads that one. */
    bool (*knows_json)(const cJSON *outline);

    /* Anything else is known by a pattern in its text, or by the titles of its table. */
    const char *signature;
    const char *const *titles;

    void (*read)(BcReading *reading);
    const BcLayoutSpec *layouts; /* in place of `read`; ended by one with no values */
} BcFormatReader;

extern const BcFormatReader bc_gbench_json, bc_plain_csv;

void bc_layout_read(const BcLayout *layout, BcReading *reading);
