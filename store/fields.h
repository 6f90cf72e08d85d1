/* The model's fields as data: the id, the record file and the SQL statements all follow these. */
#pragma once

#include "store/json.h"
#include "store/model.h"

typedef enum {
    BC_FIELD_TEXT,
    BC_FIELD_WORD,
    BC_FIELD_FLAG,
    BC_FIELD_INT,
    BC_FIELD_INT64
} BcFieldType;

typedef struct {
    const char *name;
    BcFieldType type;
    size_t offset;
    const char *const *words; /* of an enum */
    bool outside_id;
} BcField;

/* Each is ended by a row with no name. A result's fields add to those of its measure. */
extern const BcField bc_record_fields[], bc_cell_fields[], bc_measure_fields[], bc_result_fields[];

/* Words and texts are read and written as text, the other types as integers. */
bool bc_field_is_text(const BcField *field);
const char *bc_field_text(const BcField *field, const void *base);
gint64 bc_field_integer(const BcField *field, const void *base);

/* False for a word that the field does not have. */
bool bc_field_set_text(const BcField *field, void *base, const char *text);
void bc_field_set_integer(const BcField *field, void *base, gint64 integer);

/* Whether the field is absent, zero or its enum's first word. Such fields are not written. */
bool bc_field_is_default(const BcField *field, const void *base);

cJSON *bc_environment_to_json(const BcRecord *record);
void bc_environment_from_json(BcRecord *record, const cJSON *facts);
