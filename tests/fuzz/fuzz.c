#include "fuzz.h"

#include "store/record.h"

#include <gio/gio.h>

GBytes *fuzz_gzip(const void *data, size_t size)
{
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, 0);
    gsize room = 2 * size + 1024, read, written;
    void *packed = g_malloc(room);
    GConverterResult result = g_converter_convert(G_CONVERTER(gzip), data, size, packed, room,
                                                  G_CONVERTER_INPUT_AT_END, &read, &written, NULL);

    g_assert_cmpint(result, ==, G_CONVERTER_FINISHED);
    return g_bytes_new_take(packed, written);
}

void fuzz_check_outcome(const void *result, const GError *error)
{
    g_assert_true(!result != !error);
    if (error && !g_str_has_prefix(error->message, FUZZ_NAME ":"))
        g_error("no file name in: %s", error->message);
}

void fuzz_check_round_trip(const BcRecord *record)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) file = bc_record_encode(record);
    g_autoptr(BcRecord) copy = bc_record_decode(file, FUZZ_NAME, &error);

    g_assert_no_error(error);
    g_assert_cmpstr(copy->id, ==, record->id);
}
