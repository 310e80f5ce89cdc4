/* The timeline page: the files of ../page, with the report and the trace between their halves. */
#include "tools/cli/console.h"
#include "tools/parsec-prof/export/html/content.h"
#include "tools/parsec-prof/report/report.h"
#include "tools/tables/fail.h"
#include "tools/tables/json.h"
#include "tools/tables/report.h"

#include <inttypes.h>
#include <sys/param.h>

/* Made by ../page/embed.cmake. */
extern const unsigned char page_head[], page_tail[];

/* Leaves room below 20,000,000 bytes for the tags around the data. */
enum { MOST_PAGE = 19900000, MOST_REPORT_JSON = 2000000, MOST_REPORT_TEXT = 100000 };
enum { MOST_REPORT_ROWS = 64, MOST_OWN_PIECES = 20000 };

/* By then, each of the plan's limits is at its lowest. */
enum { LAST_ATTEMPT = 32 };

/* A file in memory that keeps the first `capacity` bytes, and counts them all. */
typedef struct {
    buffer_t buffer;
    size_t capacity, size;
} capture_t;

static ssize_t capture_write(void *cookie, const char *bytes, size_t size)
{
    capture_t *capture = cookie;
    buffer_bytes(&capture->buffer, bytes, MIN(size, capture->capacity - capture->buffer.count));
    capture->size += size;
    return (ssize_t)size;
}

static void capture_output(capture_t *capture, const void *subject,
                           void (*print)(const void *subject, FILE *out))
{
    FILE *file = fopencookie(capture, "w", (cookie_io_functions_t){.write = capture_write});
    need_memory(file);
    print(subject, file);
    fclose(file);
}

static void put_capture(const capture_t *capture, FILE *out)
{
    if (capture->buffer.count)
        fwrite(capture->buffer.items, 1, capture->buffer.count, out);
}

static void print_report_json(const void *analysis, FILE *out)
{
    json_write_document(&(document_t){report_tables, .subject = analysis}, MOST_REPORT_ROWS, out);
}

static void print_report_text(const void *analysis, FILE *out)
{
    report_text(analysis, false, out);
}

/* The pieces of the critical path that no span shows, unless they are too many. */
static void print_own_pieces(const analysis_t *analysis, FILE *out)
{
    analysis_piece_t *pieces = NULL;
    size_t count = 0, nb_own = 0;
    if (analysis->tally.has_own_code && analysis_critical_pieces(analysis, &pieces, &count) < 0)
        fail("the pieces of the critical path cannot be listed");
    for (size_t i = 0; i < count; i++)
        if (pieces[i].row < 0)
            pieces[nb_own++] = pieces[i];
    fputs(",\"ownPieces\":[", out);
    for (size_t i = 0; nb_own <= MOST_OWN_PIECES && i < nb_own; i++)
        fprintf(out, "%s[%" PRId32 ",%" PRId64 ",%" PRId64 "]", i ? "," : "", pieces[i].rank,
                pieces[i].begin, pieces[i].end);
    putc(']', out);
    free(pieces);
}

/* The report's text, and its JSON unless huge names make that too long. */
static void print_report(const void *analysis, FILE *out)
{
    capture_t text = {.capacity = MOST_REPORT_TEXT}, json = {.capacity = MOST_REPORT_JSON};
    capture_output(&text, analysis, print_report_text);
    capture_output(&json, analysis, print_report_json);
    fputs("{\"text\":", out);
    json_quote(out, (const char *)text.buffer.items, text.buffer.count);
    print_own_pieces(analysis, out);
    if (json.size <= json.capacity) {
        fputs(",\"figures\":", out);
        put_capture(&json, out);
    }
    putc('}', out);
    pp_array_free(&text.buffer);
    pp_array_free(&json.buffer);
}

static void put_base64(const uint8_t *bytes, size_t size, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(at + i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
    }
}

static void put_page(const capture_t *report, const capture_t *meta, const records_t *records,
                     FILE *out)
{
    fprintf(out, "%s<script id=\"report-data\" type=\"application/json\">", page_head);
    put_capture(report, out);
    fputs("</script>\n<script id=\"meta\" type=\"application/json\">", out);
    put_capture(meta, out);
    fputs("</script>\n<script id=\"records\" type=\"text/plain\">", out);
    put_base64(records->packed, records->stream.total_out, out);
    fprintf(out, "</script>%s", page_tail);
}

static bool try_page(export_t *export, unsigned attempt, const capture_t *report, FILE *out)
{
    size_t room = MOST_PAGE - report->size - strlen((const char *)page_head) -
                  strlen((const char *)page_tail);
    content_t content;
    capture_t meta = {.capacity = room};
    bool fits = content_gather(&content, export, attempt, room / 4 * 3);
    if (fits)
        capture_output(&meta, &content, content_describe);
    fits = fits && meta.size + content.records.stream.total_out / 3 * 4 <= room;
    if (fits)
        put_page(report, &meta, &content.records, out);
    if (fits && content.plan.detail != DETAIL_FULL)
        pp_complain("note: the page shows a summary of this large trace; for all details, export a "
                    "part with --from and --to, --ranks or --types");
    pp_array_free(&meta.buffer);
    content_free(&content);
    return fits;
}

static void write_html(export_t *export, FILE *out)
{
    capture_t report = {.capacity = MOST_PAGE};
    capture_output(&report, export->analysis, print_report);
    for (unsigned attempt = 0; !try_page(export, attempt, &report, out); attempt++)
        if (attempt == LAST_ATTEMPT)
            fail("cannot fit the page in 20 MB; select a part of the trace");
    pp_array_free(&report.buffer);
}

const export_format_t format_html = {
    .name = "html",
    .suffixes = {".html", ".htm"},
    .needs_analysis = true,
    .nests_on_lane_0_only = true,
    .write = write_html,
};
