/* Packs rows as HDF5's shuffle and deflate filters would, and unpacks them. */
#ifndef PP_TOOLS_TABLES_PACKED_CHUNK_H
#define PP_TOOLS_TABLES_PACKED_CHUNK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Levels are zlib's: 0 is no compression. The fast one uses ISA-L where that is installed. */
enum { LEVEL_NONE = 0, LEVEL_FAST = 1, LEVEL_MAX = 9 };

/* Serves one thread at a time. */
typedef struct chunk_packer chunk_packer_t;

chunk_packer_t *chunk_packer_new(int level);
void chunk_packer_free(chunk_packer_t *packer);

/* Room enough for what chunk_pack() makes of these rows. */
size_t chunk_bound(size_t nb_rows, size_t row_size);

/* Returns the size of the result, or 0 without memory. */
size_t chunk_pack(chunk_packer_t *packer, const uint8_t *rows, size_t nb_rows, size_t row_size,
                  uint8_t *out);

/* False without memory, or if the bytes are not those rows. */
bool chunk_unpack(const uint8_t *packed, size_t size, size_t nb_rows, size_t row_size,
                  uint8_t *rows);

#endif
