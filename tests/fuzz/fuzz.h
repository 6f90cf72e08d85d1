/* What the fuzz targets share. Beside crashes and leaks, each asserts its parser's promises. */
#pragma once

#include "store/model.h"

#include <stdint.h>

#define FUZZ_NAME "input"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A random change never keeps a gzip file's checksum, so the targets pack their input. */
GBytes *fuzz_gzip(const void *data, size_t size);

/* A parser gives a result or else an error, and the error names the file. */
void fuzz_check_outcome(const void *result, const GError *error);

/* A sound record is the same after it has been written and read. */
void fuzz_check_round_trip(const BcRecord *record);
