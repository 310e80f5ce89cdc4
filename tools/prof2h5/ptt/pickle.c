/* The opcodes used: ( mark, l list, t tuple, N None, I and L integer, F float, V text, p and g
 * store and fetch from the memo, B bytes, c a global, R call it, b set a state, and . stop. */
#include "tools/prof2h5/ptt/pickle.h"

#include "tools/base/safe_text.h"
#include "tools/prof2h5/base/fail.h"
#include "tools/prof2h5/base/text.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { WORTH_SHARING = 64 };

value_t int_value(int64_t integer)
{
    return (value_t){.kind = VALUE_INT, .integer = integer};
}

value_t text_value(const char *text)
{
    return (value_t){.kind = VALUE_TEXT, .text = text, .length = strlen(text)};
}

bool values_equal(const value_t *a, const value_t *b)
{
    if (a->kind != b->kind || a->length != b->length)
        return false;
    if (a->kind == VALUE_LONG)
        return a->pair->value == b->pair->value;
    if (a->kind == VALUE_TEXT)
        return a->text == b->text || memcmp(a->text, b->text, a->length) == 0;
    for (size_t i = 0; i < a->length; i++)
        if (!values_equal(&a->items[i], &b->items[i]))
            return false;
    return a->kind == VALUE_NONE || a->kind == VALUE_LIST || a->integer == b->integer;
}

void pickle_begin(pickle_t *pickle)
{
    *pickle = (pickle_t){.memo = PP_MAP(const char *, size_t)};
    pickle->stream = open_memstream(&pickle->bytes, &pickle->size);
    need_memory(pickle->stream);
}

void pickle_opcodes(pickle_t *pickle, const char *opcodes)
{
    fputs(opcodes, pickle->stream);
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

/* str(zlib.decompress(bytes), "utf-8"). HDF5 takes a pickle only in one piece, and the values of
 * thousands of ranks would not fit in memory as they are. */
static void put_deflated(FILE *stream, const value_t *value)
{
    char *whole = text_of_pair(value->run, value->pair);
    size_t length = value->pair->whole_length, most = TEXT_EXPANSION * length;
    uLongf size = compressBound(most);
    Bytef *text = allocate(most + size, 1), *packed = text + most;
    length = text_put(text, most, whole, length);
    need_memory(compress(packed, &size, text, length) == Z_OK);
    fputs("cbuiltins\nstr\n(czlib\ndecompress\n(B", stream);
    fwrite(&(uint32_t){htole32((uint32_t)size)}, sizeof(uint32_t), 1, stream);
    fwrite(packed, 1, size, stream);
    fputs("tRVutf-8\ntR", stream);
    free(text);
    free(whole);
}

static void put_text(pickle_t *pickle, const value_t *value)
{
    bool is_long = value->kind == VALUE_LONG;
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
    case VALUE_NONE:
        pickle_opcodes(pickle, "N");
        break;
    case VALUE_INT:
        fprintf(pickle->stream, "L%" PRId64 "L\n", value->integer);
        break;
    case VALUE_UINT:
        fprintf(pickle->stream, "L%" PRIu64 "L\n", value->large);
        break;
    case VALUE_FLOAT:
        fprintf(pickle->stream, "F%.17g\n", value->real);
        break;
    case VALUE_TEXT:
    case VALUE_LONG:
        put_text(pickle, value);
        break;
    case VALUE_LIST:
        pickle_opcodes(pickle, "(");
        for (size_t i = 0; i < value->length; i++)
            pickle_value(pickle, &value->items[i]);
        pickle_opcodes(pickle, "l");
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
    pickle_opcodes(pickle, "tb");
}

void pickle_end(pickle_t *pickle)
{
    pickle_opcodes(pickle, ".");
    bool whole = !ferror(pickle->stream);
    need_memory(fclose(pickle->stream) == 0 && whole);
    pp_map_free(&pickle->memo);
}
