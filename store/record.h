/* A record's identity, and the file that carries it between stores. */
#pragma once

#include "store/model.h"

#define BC_ID_DIGITS 32

/* Checks the limits, summarises the samples and sets the id. bc_store_add calls it if needed. */
bool bc_record_seal(BcRecord *record, GError **error);

/* Drops the samples, and keeps the values and the id. */
void bc_record_thin(BcRecord *record);

/* Returns a sealed record as gzipped JSON. */
GBytes *bc_record_encode(const BcRecord *record);

/* Refuses a file that is damaged, too large, newer, or unlike its id. Errors start with @name. */
BcRecord *bc_record_decode(GBytes *file, const char *name, GError **error);
