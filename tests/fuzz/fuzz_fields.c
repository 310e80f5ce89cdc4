/* Whatever the field string, its fields lie in order inside the payload. */
#include "parsec_prof/dictionary/fields.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void check(const char *text, size_t payload_size, bool parsec_rules)
{
    static pp_layout_t layout;
    bool parsed = pp_fields_parse(text, payload_size, parsec_rules, &layout);
    bool declared = payload_size || parsec_rules;
    REQUIRE(parsed || layout.error[0]);
    REQUIRE(layout.count <= PARSEC_PROF_MAX_FIELDS && layout.size <= PARSEC_PROF_MAX_PAYLOAD);
    uint64_t end = 0;
    for (uint32_t i = 0; i < layout.count; i++) {
        const pp_field_t *field = &layout.fields[i];
        REQUIRE(field->name[0] && field->size && field->offset >= end);
        REQUIRE(parsec_rules || field->kind == PP_FIELD_CHARS || field->offset % field->size == 0);
        end = (uint64_t)field->offset + field->size;
    }
    REQUIRE(!declared || end <= payload_size);
    REQUIRE(!parsed || end <= layout.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    char *text = strndup((const char *)data + 2, size - 2);
    REQUIRE(text);
    size_t payload_size = (size_t)data[0] << (data[1] % 10);
    check(text, 0, false);
    check(text, payload_size, false);
    check(text, payload_size, true);
    free(text);
    return 0;
}
