/* Reads Score-P's filter files: words separated by white space, with comments from # on. A
 * backslash keeps the next character in its word. */
#include "parsec_prof/filter/rules.h"

#include "base/text/utf8.h"

#include <parsec_prof.h>

enum { OUTSIDE = PP_NB_RULE_LISTS };

typedef struct {
    pp_slice_t rest;
    unsigned line;
    int section;   /* a pp_rule_list_t, or OUTSIDE */
    bool has_verb; /* INCLUDE or EXCLUDE has been seen in it */
    pp_rule_form_t form;
} parser_t;

static const struct {
    const char *begin, *end;
    pp_rule_list_t list;
} sections[] = {{"SCOREP_REGION_NAMES_BEGIN", "SCOREP_REGION_NAMES_END", PP_RULES_REGIONS},
                {"SCOREP_FILE_NAMES_BEGIN", "SCOREP_FILE_NAMES_END", PP_RULES_FILES}};

static bool is_break(char c)
{
    return c == '\n' || c == '\r';
}

/* A backslash at the end of a line, as shells have it, is taken for white space. */
static bool separates(const char *at, const char *end)
{
    return pp_is_blank(*at) || *at == '#' || (*at == '\\' && (at + 1 == end || is_break(at[1])));
}

/* Empty at the end of the text. */
static pp_slice_t next_word(parser_t *parser)
{
    const char *at = parser->rest.at, *end = at + parser->rest.length;
    for (bool in_comment = false; at < end && (in_comment || separates(at, end)); at++) {
        in_comment = (in_comment || *at == '#') && !is_break(*at);
        parser->line += *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
    }
    const char *start = at;
    while (at < end && !separates(at, end))
        at += *at == '\\' ? 2 : 1;
    parser->rest = (pp_slice_t){at, (size_t)(end - at)};
    return (pp_slice_t){start, (size_t)(at - start)};
}

/* Returns NULL, or what was expected in the word's place. */
static const char *take_word(parser_t *parser, pp_rules_t *rules, pp_slice_t word)
{
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        bool begins = pp_slice_is(word, sections[i].begin);
        if (!begins && !pp_slice_is(word, sections[i].end))
            continue;
        if (parser->section != (begins ? OUTSIDE : (int)sections[i].list))
            return begins ? "the end of the section before it" : "that section's beginning first";
        parser->section = begins ? (int)sections[i].list : OUTSIDE;
        parser->has_verb = false;
        return NULL;
    }
    if (parser->section == OUTSIDE)
        return "SCOREP_REGION_NAMES_BEGIN or SCOREP_FILE_NAMES_BEGIN";
    if (pp_slice_is(word, "INCLUDE") || pp_slice_is(word, "EXCLUDE")) {
        parser->form = (pp_rule_form_t){.excludes = word.at[0] == 'E'};
        parser->has_verb = true;
    } else if (!parser->has_verb) {
        return "INCLUDE or EXCLUDE";
    } else if (pp_slice_is(word, "MANGLED") || pp_slice_is(word, "DEMANGLED")) {
        parser->form.is_mangled = word.at[0] == 'M';
        return parser->section == PP_RULES_FILES ? "the pattern of a file" : NULL;
    } else {
        pp_rules_add(rules, parser->section, parser->form, word);
    }
    return NULL;
}

bool pp_rules_read_scorep(pp_rules_t *rules, const char *path, pp_slice_t text)
{
    size_t mark = pp_slice_starts(text, PP_BYTE_ORDER_MARK) ? strlen(PP_BYTE_ORDER_MARK) : 0;
    parser_t parser = {.rest = {text.at + mark, text.length - mark}, .line = 1, .section = OUTSIDE};
    for (pp_slice_t word; (word = next_word(&parser)).length;) {
        const char *fault = *word.at == '\\' ? NULL : pp_typing_fault(word.at, word.length);
        const char *problem = fault ? fault : take_word(&parser, rules, word);
        if (!problem)
            continue;
        parsec_prof_warn("profile_filter_file: %.600s, line %u: found \"%.*s\", %s %s. The file is "
                         "ignored",
                         path, parser.line, (int)(word.length < 100 ? word.length : 100), word.at,
                         fault ? "which has" : "expected", problem);
        pp_rules_clear(rules, PP_RULES_REGIONS);
        pp_rules_clear(rules, PP_RULES_FILES);
        return false;
    }
    return true;
}
