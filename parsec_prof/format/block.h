/* The frame of a .prof file: its preamble, and the header of each block that follows. */
#ifndef PP_FORMAT_BLOCK_H
#define PP_FORMAT_BLOCK_H

#include "base/storage/bytes.h"

#define PP_FORMAT_VERSION 1
#define PP_FILE_MAGIC "\x89PPROF\r\n"
#define PP_BLOCK_MARKER "\xB1PPBLK\xF0\x9D"

enum { PP_MARKER_SIZE = 8, PP_PREAMBLE_SIZE = 40, PP_BLOCK_HEADER_SIZE = 88 };

/* No body is larger, stored or inflated: it holds the longest information. */
enum { PP_MAX_BODY = 17 << 20 };

/* The unit of a preamble's `alive`, in nanoseconds. */
enum { PP_ALIVE_UNIT = 100000000 };

/* Or-ed into a preamble's `error`: the write was not tried, because of profile_max_size. */
enum { PP_ERROR_AT_LIMIT = 0x8000 };

/* The preamble is rewritten in place, which needs no room on the disk: at heartbeats, and after a
 * write has failed. */
typedef struct {
    uint32_t version;
    uint64_t nonce;   /* random: ties the .live file to this one */
    uint64_t dropped; /* events, at the last failure */
    uint16_t error;   /* the errno value of that failure, or 0 */
    bool closed;    /* the run ended, though its last blocks could not be written or synchronised */
    uint32_t alive; /* the run was alive this long after its start */
} pp_preamble_t;

void pp_preamble_encode(const pp_preamble_t *preamble, uint8_t *out);
/* False if it is damaged. `version` is set whenever the magic text is there, and is else 0. */
bool pp_preamble_decode(const uint8_t *bytes, pp_preamble_t *preamble);

enum { PP_BLOCK_META = 1, PP_BLOCK_EVENTS = 2 };
enum { PP_CODEC_NONE = 0, PP_CODEC_ZLIB = 1 };
enum { PP_BLOCK_HAS_LINKS = 1 }; /* link, message, created or ready records */

typedef struct {
    uint16_t kind;
    uint8_t codec, flags;
    uint32_t stream;
    uint64_t sequence; /* its position among the file's blocks */
    uint64_t first;    /* the number of its first event in the stream, or record in the log */
    uint64_t ring_end; /* the ring's words up to here are in the file: chunk * its size + offset */
    uint64_t min_time, max_time;
    uint64_t lost;   /* the sum of its gaps' counts */
    uint32_t events; /* its records, gaps aside */
    uint32_t records;
    uint32_t stored_size, size; /* of the body, as it is and inflated */
    uint32_t crc;               /* of the stored body */
} pp_block_t;

/* Writes the header of a block, with the checksum of its stored body. */
void pp_block_encode(const pp_block_t *block, const void *body, uint8_t *out);
/* False if these bytes are no sound header. */
bool pp_block_decode(const uint8_t *bytes, pp_block_t *block);

#endif
