/* Any text is a list of patterns or a filter file, or is refused whole. Its first line is the name
 * that the rules judge. */
#include "parsec_prof/filter/rules.h"
#include "tests/fuzz/fuzz.h"

#include <parsec_prof.h>

static void ignore(const char *message, void *context)
{
    (void)message, (void)context;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parsec_prof_set_warning_handler(ignore, NULL);
    pp_rules_t rules = {0};
    pp_slice_t text = {(const char *)data, size};
    char *name = strndup(text.at, size < 40 ? size : 40);
    REQUIRE(name);
    name[strcspn(name, "\n")] = '\0';
    if (!pp_rules_read_scorep(&rules, "file", text))
        REQUIRE(pp_rules_decide(&rules, name, name, name) == 0);
    /* The C library's time for a regular expression has no bound. */
    if (!memmem(data, size, "regex(", strlen("regex(")))
        pp_rules_read_list(&rules, PP_RULES_EXCLUDE, text);
    REQUIRE(!(pp_rules_decide(&rules, name, "", name) & ~(PP_TYPE_DECISION | PP_TYPE_SCOPED)));
    for (int list = 0; list < PP_NB_RULE_LISTS; list++)
        pp_rules_clear(&rules, list);
    free(name);
    return 0;
}
