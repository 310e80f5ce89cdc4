/* The opcodes used: ( mark, l list, t tuple, N None, I and L integer, F float, V text, p and g
 * store and fetch from the memo, B bytes, c a global, R call it, b set a state, 0 pop, and . stop.
 */
#include "tools/prof2h5/ptt/pickle.h"

#include "base/text/safe_text.h"
#include "tools/tables/fail.h"
#include "tools/tables/names.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { WORTH_SHARING = 64 };

bool values_equal(const value_t *a, const value_t *b)
{
    if (a->kind != b->kind || a->length != b->length)
        return false;
    if (a->kind == VALUE_LONG_TEXT)
        return a->pair->value == b->pair->value;
    if (a->kind == VALUE_TEXT)
        return a->text == b->text || memcmp(a->text, b->text, a->length) == 0;
    for (size_t i = 0; i < a->length; i++)
        if (!values_equal(&a->items[i], &b->items[i]))
            return false;
    return a->kind == VALUE_ABSENT || a->kind == VALUE_LIST || a->integer == b->integer;
}

void pickle_begin(pickle_t *pickle)
{
    *pickle = (pickle_t){.memo = PP_MAP(const char *, size_t)};
    pickle->stream = open_memstream(&pickle->bytes, &pickle->size);
    need_memory(pickle->stream);
}

/* A byte that is not UTF-8 reads as \xNN, as in the tables. */
static void put_characters(FILE *stream, const char *text, size_t length)
{
    fputc('V', stream);
    for (size_t at = 0; at < length;) {
        uint32_t code;
        size_t taken = pp_utf8_decode(text + at, length - at, &code);
        if (!taken)
            fprintf(stream, "\\u005Cx%02X", (unsigned char)text[at]);
        else if (code >= ' ' && code <= '~' && code != '\\')
            fputc((int)code, stream);
        else
            fprintf(stream, "\\U%08" PRIX32, code);
        at += taken ? taken : 1;
    }
    fputc('\n', stream);
}

/* zlib.decompress(bytes) */
static void put_bytes(FILE *stream, const void *bytes, size_t length, int level)
{
    uLongf size = compressBound(length);
    Bytef *packed = allocate(size, 1);
    need_memory(compress2(packed, &size, bytes, length, level) == Z_OK);
    fputs("czlib\ndecompress\n(B", stream);
    fwrite(&(uint32_t){htole32((uint32_t)size)}, sizeof(uint32_t), 1, stream);
    fwrite(packed, 1, size, stream);
    fputs("tR", stream);
    free(packed);
}

/* str(zlib.decompress(bytes), "utf-8"). HDF5 takes a pickle only in one piece, and the values of
 * thousands of ranks would not fit in memory as they are. */
static void put_deflated(FILE *stream, const value_t *value)
{
    char *whole = text_of_pair(value->run, value->pair);
    size_t length = value->pair->whole_length, most = TEXT_EXPANSION * length;
    char *text = allocate(most, 1);
    fputs("cbuiltins\nstr\n(", stream);
    put_bytes(stream, text, text_put(text, most, whole, length), Z_DEFAULT_COMPRESSION);
    fputs("Vutf-8\ntR", stream);
    free(text);
    free(whole);
}

static void put_text(pickle_t *pickle, const value_t *value)
{
    bool is_long = value->kind == VALUE_LONG_TEXT;
    if (!is_long && value->length < WORTH_SHARING) {
        put_characters(pickle->stream, value->text, value->length);
        return;
    }
    bool is_new;
    size_t *number =
        pp_map_put(&pickle->memo, is_long ? &value->pair->value : &value->text, &is_new);
    need_memory(number);
    if (is_new) {
        *number = pickle->memo.count;
        if (is_long)
            put_deflated(pickle->stream, value);
        else
            put_characters(pickle->stream, value->text, value->length);
    }
    fprintf(pickle->stream, "%c%zu\n", is_new ? 'p' : 'g', *number);
}

void pickle_value(pickle_t *pickle, const value_t *value)
{
    switch (value->kind) {
    default:
        fputs("N", pickle->stream);
        break;
    case VALUE_INT:
        fprintf(pickle->stream, "L%" PRId64 "L\n", value->integer);
        break;
    case VALUE_UINT:
        fprintf(pickle->stream, "L%" PRIu64 "L\n", value->natural);
        break;
    case VALUE_FLOAT:
        fprintf(pickle->stream, "F%.17g\n", value->real);
        break;
    case VALUE_TEXT:
    case VALUE_LONG_TEXT:
        put_text(pickle, value);
        break;
    case VALUE_LIST:
        fputs("(", pickle->stream);
        for (size_t i = 0; i < value->length; i++)
            pickle_value(pickle, &value->items[i]);
        fputs("l", pickle->stream);
        break;
    }
}

/* An empty array, then its state: (version, shape, dtype, Fortran order, items). Unlike
 * numpy.array(), that leaves items which are lists as they are. */
void pickle_array(pickle_t *pickle, const value_t *values, size_t count, bool as_matrix)
{
    fprintf(pickle->stream, "cnumpy\nndarray\n((I0\nttR(I1\n(I%zu\n%stcnumpy\ndtype\n(VO\ntRI00\n",
            count, as_matrix ? "I1\n" : "");
    pickle_value(pickle, &(value_t){.kind = VALUE_LIST, .items = values, .length = count});
    fputs("tb", pickle->stream);
}

/* numpy.full((nb_rows, 1), None) */
void pickle_null_column(pickle_t *pickle, size_t nb_rows)
{
    fprintf(pickle->stream, "cnumpy\nfull\n((L%zuL\nI1\ntNtRp0\n", nb_rows);
}

/* numpy.frombuffer(bytes, dtype) */
static void put_vector(FILE *stream, const void *bytes, size_t length, const char *dtype)
{
    fputs("cnumpy\nfrombuffer\n(", stream);
    put_bytes(stream, bytes, length, Z_BEST_SPEED);
    fprintf(stream, "V%c%s\ntR", __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', dtype);
}

/* numpy.put(matrix, numpy.cumsum(steps), numpy.array(values, object)), whose result is popped. */
void pickle_put(pickle_t *pickle, const packed_values_t *values)
{
    FILE *stream = pickle->stream;
    if (!values->count)
        return;
    fputs("cnumpy\nput\n(g0\ncnumpy\ncumsum\n(", stream);
    put_vector(stream, values->steps, values->count * sizeof *values->steps, "i8");
    fputs("tRcnumpy\narray\n(", stream);
    fputs(values->is_utf8 ? "cbuiltins\ngetattr\n(cnumpy\nchar\nVdecode\ntR(" : "", stream);
    put_vector(stream, values->values, values->count * values->size, values->dtype);
    fputs(values->is_utf8 ? "Vutf-8\ntR" : "", stream);
    fputs("VO\ntRtR0", stream);
}

void pickle_end(pickle_t *pickle)
{
    fputs(".", pickle->stream);
    bool whole = !ferror(pickle->stream);
    need_memory(fclose(pickle->stream) == 0 && whole);
    pp_map_free(&pickle->memo);
}
