/* Shuffling transposes the rows, taken as a matrix of bytes: each byte of a row gets a plane. */
#include "tools/tables/packed/chunk.h"

#include "base/containers/array.h"
#include "parsec_prof/format/codec.h"
#include "tools/tables/fail.h"

#include <zlib.h>

enum { TILE = 16 };

typedef uint8_t line_t __attribute__((vector_size(TILE)));

#ifdef __clang__
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (line_t){__VA_ARGS__})
#endif

struct chunk_packer {
    int level;
    pp_deflater_t *deflater;
    PP_ARRAY(uint8_t) planes;
};

/* Four rounds of interleaving line i with line i + 8 transpose a tile. */
static inline void interleave(const line_t *in, line_t *out)
{
#pragma GCC unroll 8
    for (int i = 0; i < TILE / 2; i++) {
        line_t a = in[i], b = in[i + TILE / 2];
        out[2 * i] = PICK(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        out[2 * i + 1] = PICK(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
}

static inline void transpose_tile(const uint8_t *in, size_t width, uint8_t *out, size_t height)
{
    line_t a[TILE], b[TILE];
#pragma GCC unroll 16
    for (int i = 0; i < TILE; i++)
        memcpy(&a[i], in + i * width, TILE);
    interleave(a, b);
    interleave(b, a);
    interleave(a, b);
    interleave(b, a);
#pragma GCC unroll 16
    for (int i = 0; i < TILE; i++)
        memcpy(out + i * height, &a[i], TILE);
}

/* The last tile of a line or a column overlaps the one before it. */
static size_t tile_at(size_t position, size_t length)
{
    return position + TILE <= length ? position : length - TILE;
}

static void transpose(const uint8_t *in, size_t height, size_t width, uint8_t *out)
{
    if (height < TILE || width < TILE) {
        for (size_t x = 0; x < width; x++)
            for (size_t y = 0; y < height; y++)
                out[x * height + y] = in[y * width + x];
        return;
    }
    for (size_t left = 0; left < width; left += TILE) {
        for (size_t top = 0; top < height; top += TILE) {
            size_t x = tile_at(left, width), y = tile_at(top, height);
            transpose_tile(in + y * width + x, width, out + x * height + y, height);
        }
    }
}

chunk_packer_t *chunk_packer_new(int level)
{
    chunk_packer_t *packer = allocate(1, sizeof *packer);
    packer->deflater = pp_deflater_new();
    need_memory(packer->deflater);
    packer->level = level;
    return packer;
}

void chunk_packer_free(chunk_packer_t *packer)
{
    pp_deflater_free(packer->deflater);
    pp_array_free(&packer->planes);
    free(packer);
}

size_t chunk_bound(size_t nb_rows, size_t row_size)
{
    return nb_rows * row_size + nb_rows * row_size / 8 + 1024;
}

size_t chunk_pack(chunk_packer_t *packer, const uint8_t *rows, size_t nb_rows, size_t row_size,
                  uint8_t *out)
{
    size_t size = nb_rows * row_size;
    uLongf room = chunk_bound(nb_rows, row_size);
    if (!pp_array_reserve(&packer->planes, size))
        return 0;
    uint8_t *planes = packer->planes.items;
    transpose(rows, nb_rows, row_size, planes);
    if (packer->level == LEVEL_FAST)
        return pp_deflate(packer->deflater, planes, size, out, room);
    return compress2(out, &room, planes, size, packer->level) == Z_OK ? room : 0;
}

bool chunk_unpack(const uint8_t *packed, size_t size, size_t nb_rows, size_t row_size,
                  uint8_t *rows)
{
    uLongf length = nb_rows * row_size;
    uint8_t *planes = malloc(length);
    bool whole =
        planes && uncompress(planes, &length, packed, size) == Z_OK && length == nb_rows * row_size;
    if (whole)
        transpose(planes, row_size, nb_rows, rows);
    free(planes);
    return whole;
}
