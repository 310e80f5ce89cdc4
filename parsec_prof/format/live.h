/* The layout of a .live file: areas, one after another, each an array of 64-bit words. The first
 * is the header, and the others are rings and pieces of the log, in the order they were made. */
#ifndef PP_FORMAT_LIVE_H
#define PP_FORMAT_LIVE_H

#include "parsec_prof/format/record.h"

#define PP_LIVE_SUFFIX ".live"
#define PP_LIVE_VERSION 1

/* An area's kind is set last. Where it is 0, the areas end. */
enum { PP_AREA_KIND, PP_AREA_BYTES };
#define PP_AREA_HEADER UINT64_C(0x0A4556494C505089) /* "\x89PPLIVE\n" */
#define PP_AREA_LOG UINT64_C(0x0A474F4C4C505089)    /* "\x89PPLLOG\n" */
#define PP_AREA_RING UINT64_C(0x0A474E4952505089)   /* "\x89PPRING\n" */

enum {
    PP_HEADER_VERSION = 2,
    PP_HEADER_NONCE,    /* that of the .prof file */
    PP_HEADER_UNPLACED, /* events that were dropped for want of a ring */
    PP_HEADER_ALIVE,    /* the monotonic time of the last heartbeat, or 0 */
    PP_HEADER_WORDS
};

/* More words of the header, by which a later process can tell that the trace has been deleted: its
 * device and inode, then its FOLDER/NAME and the rest of its first name, as two texts. Release
 * 1.0 leaves them 0. */
enum { PP_HEADER_DEVICE = 16, PP_HEADER_INODE, PP_HEADER_TRACE };

/* Records of format/meta.h follow these words. */
enum { PP_LOG_FIRST = 2, PP_LOG_USED, PP_LOG_WORDS };

/* The words that the writer and the I/O thread change are a cache line apart. */
enum {
    PP_RING_CHUNK_WORDS = 2,
    PP_RING_STREAM,        /* whose losses these are: its number + 1, or 0 */
    PP_RING_PRODUCED,      /* chunks that were ever begun; the last of them is being written */
    PP_RING_LOST,          /* events, by cause */
    PP_RING_TENTATIVE = 8, /* PP_TENTATIVE_*; release 1.0 leaves them 0 */
    PP_RING_CONSUMED = 16, /* chunks that are wholly in the .prof file */
    PP_RING_WORDS = 32,
    PP_RING_CHUNKS = 8 /* chunk n is number n % 8 of those that follow */
};

/* The end of a span that the ring's stream holds back. It counts only while POSITION is where the
 * stream's records end, so that a later record, or a POSITION of 0, withdraws it. TIME is
 * monotonic, and TYPE has the taskpool in its high half. */
enum { PP_TENTATIVE_POSITION, PP_TENTATIVE_TIME, PP_TENTATIVE_TYPE, PP_TENTATIVE_ID };

/* Records of format/words.h follow these words. USED is in bytes, from the chunk's start. */
enum { PP_CHUNK_STREAM, PP_CHUNK_USED, PP_CHUNK_WORDS };

#endif
