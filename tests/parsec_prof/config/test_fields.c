/* Field strings, against the layouts that the compiler gives. */
#include "parsec_prof/dictionary/fields.h"
#include "tests/parsec_prof/config/fixture.h"

static pp_layout_t layout;

static void expect_field(size_t index, const char *name, pp_field_kind_t kind, size_t offset,
                         size_t size)
{
    assert_true(index < layout.count);
    assert_string_equal(layout.fields[index].name, name);
    assert_int_equal(layout.fields[index].kind, kind);
    assert_int_equal(layout.fields[index].offset, offset);
    assert_int_equal(layout.fields[index].size, size);
}

static void the_layout_is_that_of_a_c_struct(void **state)
{
    (void)state;
    typedef struct {
        int8_t a;
        double b;
        char c[3];
        unsigned short d;
        parsec_prof_string_t e;
        uint8_t f;
    } payload_t;
    assert_true(pp_fields_parse("a{int8_t};b{double};c{char[3]};d{unsigned short};e{string};"
                                "f{uint8_t}",
                                0, false, &layout));
    assert_int_equal(layout.count, 6);
    assert_int_equal(layout.size, sizeof(payload_t));
    expect_field(0, "a", PP_FIELD_INT, 0, 1);
    expect_field(1, "b", PP_FIELD_FLOAT, offsetof(payload_t, b), 8);
    expect_field(2, "c", PP_FIELD_CHARS, offsetof(payload_t, c), 3);
    expect_field(3, "d", PP_FIELD_UINT, offsetof(payload_t, d), 2);
    expect_field(4, "e", PP_FIELD_STRING, offsetof(payload_t, e), sizeof(parsec_prof_string_t));
    expect_field(5, "f", PP_FIELD_UINT, offsetof(payload_t, f), 1);
}

static void blanks_padding_and_a_longer_payload(void **state)
{
    (void)state;
    assert_true(pp_fields_parse(" ##pad{char[5]}; tile row { int } ;", 40, false, &layout));
    assert_int_equal(layout.count, 1);
    assert_int_equal(layout.size, 40);
    expect_field(0, "tile_row", PP_FIELD_INT, 8, 4);
    assert_true(pp_fields_parse(NULL, 0, false, &layout));
    assert_int_equal(layout.count + layout.size, 0);
}

static void parsec_packs_fields_only_when_it_must(void **state)
{
    (void)state;
    assert_true(pp_fields_parse("a{int};a{int64_t}", 16, true, &layout));
    expect_field(1, "a", PP_FIELD_INT, 8, 8);
    assert_true(pp_fields_parse("a{int};b{int64_t}", 12, true, &layout));
    expect_field(1, "b", PP_FIELD_INT, 4, 8);
    assert_false(pp_fields_parse("a{int};b{int64_t}", 12, false, &layout));
    assert_false(pp_fields_parse("a{int};b{int64_t}", 11, true, &layout));
    assert_int_equal(layout.count, 1);
}

static void a_fault_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a", "expected name{type}"},        {"a{int", "expected name{type}"},
        {"{int}", "name must have"},         {"a{quad}", "unknown type \"quad\""},
        {"a{char[0]}", "unknown type"},      {"a{char[4294967297]}", "unknown type"},
        {"a{int}b{int}", "expected ;"},      {"a{int};a{int}", "two fields are named \"a\""},
        {"a{char[65536]};b{char}", "65537"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_false(pp_fields_parse(cases[i][0], 0, false, &layout));
        assert_non_null(strstr(layout.error, cases[i][1]));
    }
}

static void the_limits_are_exact(void **state)
{
    (void)state;
    char text[4096];
    int used = 0;
    for (int i = 0; i <= PARSEC_PROF_MAX_FIELDS; i++) {
        used += snprintf(text + used, sizeof text - used, "f%d{int};", i);
        assert_int_equal(pp_fields_parse(text, 0, false, &layout), i < PARSEC_PROF_MAX_FIELDS);
    }
    for (int over = 0; over < 2; over++) {
        snprintf(text, sizeof text, "%0*d{int}", PARSEC_PROF_MAX_FIELD_NAME + over, 0);
        assert_int_equal(pp_fields_parse(text, 0, false, &layout), !over);
        assert_int_equal(pp_fields_parse("", PARSEC_PROF_MAX_PAYLOAD + over, false, &layout),
                         !over);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_layout_is_that_of_a_c_struct),
        cmocka_unit_test(blanks_padding_and_a_longer_payload),
        cmocka_unit_test(parsec_packs_fields_only_when_it_must),
        cmocka_unit_test(a_fault_is_named),
        cmocka_unit_test(the_limits_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
