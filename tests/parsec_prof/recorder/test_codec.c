/* Deflate and the CRC agree with zlib, and touch nothing past the end of their buffers. */
#include "parsec_prof/format/codec.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <sys/mman.h>
#include <zlib.h>

enum { ROOM = 1 << 17 }; /* a multiple of every page size */

/* The end of ROOM bytes, after which any access faults. */
static uint8_t *guarded_end(void)
{
    uint8_t *start = mmap(NULL, 2 * (size_t)ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(start, ROOM, PROT_READ | PROT_WRITE), 0);
    return start + ROOM;
}

static void check_size(pp_deflater_t *deflater, const uint8_t *in, size_t size, uint8_t *out_end)
{
    static uint8_t back[ROOM];
    assert_int_equal(pp_crc32(in, size), crc32(0, in, (uInt)size));
    const size_t capacities[] = {0, 6, 7, size / 2, size, ROOM};
    for (size_t i = 0; i < sizeof capacities / sizeof *capacities; i++) {
        uint8_t *out = out_end - capacities[i];
        size_t packed = pp_deflate(deflater, in, size, out, capacities[i]);
        assert_in_range(packed, capacities[i] == ROOM, capacities[i]);
        if (packed == 0)
            continue;
        uLongf length = sizeof back;
        assert_int_equal(uncompress(back, &length, out, packed), Z_OK);
        assert_int_equal(length, size);
        assert_memory_equal(back, in, size);
    }
}

static void buffers_may_end_at_an_unmapped_page(void **state)
{
    (void)state;
    uint8_t *in_end = guarded_end(), *out_end = guarded_end();
    for (uint32_t i = 1; i <= ROOM; i++)
        *(in_end - i) = (uint8_t)(i * i / 1000);
    pp_deflater_t *deflater = pp_deflater_new();
    for (size_t size = 1; size < ROOM / 2; size += size < 130 ? 1 : size / 2)
        check_size(deflater, in_end - size, size, out_end);
    pp_deflater_free(deflater);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(buffers_may_end_at_an_unmapped_page)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
