/* Whatever an item of pins_papi_event is, it is refused, or gives a rate and a name that can be a
 * field of the counters' type. */
#include "mca/pins/papi/request.c" /* NOLINT(bugprone-suspicious-include): it is in no library */
#include "parsec_prof/dictionary/fields.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static pp_layout_t layout;
    char *text = strndup((const char *)data, size), field[256];
    REQUIRE(text);
    pp_request_t request;
    if (!pp_request_parse(text, &request)) {
        REQUIRE(request.every > 0 && request.socket >= PP_EVERYWHERE &&
                request.core >= PP_EVERYWHERE);
        snprintf(field, sizeof field, "%s{int64_t}", request.counter);
        REQUIRE(pp_fields_parse(field, 0, false, &layout) && layout.count == 1);
    }
    free(text);
    return 0;
}
