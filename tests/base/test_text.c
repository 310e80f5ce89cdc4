/* The programs and the recorder decode with different libraries, and must agree. */
#include "base/text/safe_text.h"
#include "tools/cli/words.h"

#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void the_c_library_agrees_with_utf8proc(void **state)
{
    (void)state;
    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!locale)
        skip();
    freelocale(locale);
    static const char tails[][4] = {"\x80\x80\x80", "\xbf\xbf\xbf", "\x80z", "z"};
    for (unsigned start = 0x8000; start <= 0xFFFF; start++) {
        for (size_t i = 0; i < sizeof tails / sizeof *tails; i++) {
            char text[6] = {(char)(start >> 8), (char)start};
            memcpy(text + 2, tails[i], sizeof tails[i]);
            for (size_t length = 1; length < sizeof text; length++) {
                uint32_t code, expected;
                size_t size = pp_utf8_decode(text, length, &expected);
                assert_int_equal(pp_utf8_decode_with_libc(text, length, &code), size);
                assert_true(!size || code == expected);
            }
        }
    }
}

static void only_what_a_terminal_acts_on_is_escaped(void **state)
{
    (void)state;
    assert_string_equal(PP_SAFE("\u00e9\u65e5\n\x1b\xc2\x9b\xff"),
                        "\u00e9\u65e5\\n\\x1B\\xC2\\x9B\\xFF");
}

static void widths_are_those_of_a_terminal(void **state)
{
    (void)state;
    assert_int_equal(text_width("e\u0301"), 1);
    assert_int_equal(text_width("\u65e5\U0001f600\u26a1"), 6);
    assert_int_equal(text_width("\u0e17\u0e35\u0e48"), 1); /* Thai: a letter and two marks */
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_c_library_agrees_with_utf8proc),
                                       cmocka_unit_test(only_what_a_terminal_acts_on_is_escaped),
                                       cmocka_unit_test(widths_are_those_of_a_terminal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
