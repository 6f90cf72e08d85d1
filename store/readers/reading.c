#include "store/readers/reading.h"

#include "store/limits.h"

#include <string.h>

#define MAX_WARNINGS 20

static char *skip_colour(char *escape, const char *end)
{
    char *at = escape + 1;

    if (*at != '[')
        return at;
    at += 1 + strspn(at + 1, "0123456789;?");
    return at < end && g_ascii_isalpha(*at) ? at + 1 : at;
}

/* Returns the new end. */
static char *tidy(char *text, const char *end)
{
    char *from = text + strcspn(text, "\r\033"), *to = from;

    while (from < end) {
        if (*from == '\033') {
            from = skip_colour(from, end);
        } else if (*from == '\r') {
            from += strspn(from, "\r");
            from += *from == '\n';
            *to++ = '\n';
        } else {
            *to++ = (char)(*from ? *from : ' ');
            from++;
        }
    }
    *to = '\0';
    return to;
}

void bc_reading_init(BcReading *reading, const char *name, char *text, size_t size,
                     const BcReadOptions *options)
{
    static const char mark[] = "\xef\xbb\xbf";

    if (g_str_has_prefix(text, mark)) {
        size -= strlen(mark);
        memmove(text, text + strlen(mark), size + 1);
    }
    *reading = (BcReading){
        .name = name,
        .options = options,
        .text = text,
        .end = tidy(text, text + size),
        .next = text,
        .at = text,
        .side_bytes_left = BC_MAX_FILE_BYTES,
        .records = bc_records_new(),
        .units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .mains = g_hash_table_new(NULL, NULL),
        .line = g_string_new(NULL),
        .counted = text,
        .line_number = 1,
    };
}

void bc_reading_clear(BcReading *reading)
{
    g_free(reading->text);
    g_clear_error(&reading->error);
    g_clear_pointer(&reading->records, g_ptr_array_unref);
    g_clear_pointer(&reading->records_by_key, g_hash_table_unref);
    g_clear_pointer(&reading->units, g_hash_table_unref);
    g_clear_pointer(&reading->mains, g_hash_table_unref);
    if (reading->line)
        g_string_free(reading->line, true);
}

char *bc_reading_next_line(BcReading *reading)
{
    if (reading->error || reading->next == reading->end)
        return NULL;

    size_t length = strcspn(reading->next, "\n");

    reading->at = reading->next;
    reading->next += length + (reading->next[length] == '\n');
    g_string_append_len(g_string_truncate(reading->line, 0), reading->at, (gssize)length);
    return g_strchomp(reading->line->str);
}

guint bc_reading_line_number(BcReading *reading)
{
    while (reading->counted < reading->at)
        reading->line_number += *reading->counted++ == '\n';
    while (reading->counted > reading->at)
        reading->line_number -= *--reading->counted == '\n';
    return reading->line_number;
}

bool bc_reading_matches(const BcReading *reading, const char *pattern)
{
    return g_regex_match_simple(pattern, reading->text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

G_GNUC_PRINTF(2, 0)
static char *locate(BcReading *reading, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return g_strdup_printf("%s:%u: %s", reading->name, bc_reading_line_number(reading), valid);
}

void bc_reading_fail(BcReading *reading, const char *format, ...)
{
    va_list arguments;

    if (reading->error)
        return;
    va_start(arguments, format);
    g_autofree char *message = locate(reading, format, arguments);
    va_end(arguments);
    reading->error = g_error_new_literal(BC_ERROR, BC_ERROR_FORMAT, message);
}

void bc_reading_warn(BcReading *reading, const char *format, ...)
{
    GPtrArray *warnings = reading->options->warnings;
    va_list arguments;

    if (!warnings || reading->warnings++ > MAX_WARNINGS)
        return;
    if (reading->warnings > MAX_WARNINGS) {
        g_ptr_array_add(warnings, g_strdup_printf("%s: more warnings are left out", reading->name));
        return;
    }
    va_start(arguments, format);
    g_ptr_array_add(warnings, locate(reading, format, arguments));
    va_end(arguments);
}

static void break_run(BcReading *reading, BcOutcome outcome, const char *message)
{
    if (reading->outcome != BC_OUTCOME_COMPLETE)
        return;
    reading->outcome = outcome;
    reading->message = bc_intern(message);
    bc_reading_warn(reading, "%s", message);
}

void bc_reading_cut_off(BcReading *reading)
{
    break_run(reading, BC_OUTCOME_CUT_OFF, "the results end before they are complete");
}

void bc_reading_crashed(BcReading *reading)
{
    break_run(reading, BC_OUTCOME_CRASHED, "the program reports a failure");
}
