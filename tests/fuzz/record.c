/* The record file, as it arrives from a remote or a fork. */
#include "fuzz.h"

#include "store/record.h"

static void decode(GBytes *file)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BcRecord) record = bc_record_decode(file, FUZZ_NAME, &error);

    fuzz_check_outcome(record, error);
    if (record)
        fuzz_check_round_trip(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) raw = g_bytes_new(data, size), packed = fuzz_gzip(data, size);

    decode(raw);
    decode(packed);
    return 0;
}
