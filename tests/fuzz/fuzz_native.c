/* Fuzzes the reader of our own format. From a .live header on, the input is the .live file. Block
 * checksums are mended first, unless the last byte is 255, or no mutation would get past them. */
#include "parsec_prof/format/block.h"
#include "parsec_prof/format/codec.h"
#include "parsec_prof/format/live.h"
#include "tests/fuzz/read_run.h"

#include <fcntl.h>

static char folder[] = "/tmp/fuzz-native-XXXXXX", trace[64], live[64];

static void clean_up(void)
{
    unlink(trace);
    unlink(live);
    rmdir(folder);
}

static void seal(uint8_t *bytes, size_t size)
{
    pp_put(bytes + size - 4, pp_crc32(bytes, size - 4), 4);
}

static void mend(uint8_t *bytes, size_t size)
{
    enum { STORED_SIZE = PP_BLOCK_HEADER_SIZE - 16, BODY_CRC = PP_BLOCK_HEADER_SIZE - 8 };
    if (size >= PP_PREAMBLE_SIZE)
        seal(bytes, PP_PREAMBLE_SIZE);
    uint8_t *end = bytes + size;
    for (uint8_t *at = bytes; (at = memmem(at, end - at, PP_BLOCK_MARKER, PP_MARKER_SIZE)) &&
                              end - at >= PP_BLOCK_HEADER_SIZE;
         at += PP_BLOCK_HEADER_SIZE) {
        uint32_t stored;
        memcpy(&stored, at + STORED_SIZE, sizeof stored);
        if (stored <= end - at - PP_BLOCK_HEADER_SIZE)
            pp_put(at + BODY_CRC, pp_crc32(at + PP_BLOCK_HEADER_SIZE, stored), 4);
        seal(at, PP_BLOCK_HEADER_SIZE);
    }
}

static void put_file(const char *path, const void *bytes, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    REQUIRE(fd >= 0 && write(fd, bytes, size) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!trace[0]) {
        REQUIRE(mkdtemp(folder));
        snprintf(trace, sizeof trace, "%s/t-0.prof", folder);
        snprintf(live, sizeof live, "%s/t-0.prof" PP_LIVE_SUFFIX, folder);
        atexit(clean_up);
    }
    const uint8_t *split = memmem(data, size, &(uint64_t){PP_AREA_HEADER}, 8);
    size_t trace_size = split ? (size_t)(split - data) : size;
    uint8_t *bytes = malloc(trace_size + 1);
    REQUIRE(bytes);
    memcpy(bytes, data, trace_size);
    if (size > 0 && data[size - 1] != 255)
        mend(bytes, trace_size);
    put_file(trace, bytes, trace_size);
    put_file(live, data + trace_size, size - trace_size);
    free(bytes);
    read_run(trace, NULL);
    return 0;
}
