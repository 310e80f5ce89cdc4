/* Keeps rules, and matches names against them. */
#include "parsec_prof/filter/rules.h"

#include "base/symbols/fortran.h"

#include <fnmatch.h>
#include <parsec_prof.h>
#include <stdlib.h>

const char *pp_rules_parameter(pp_rule_list_t list)
{
    return list == PP_RULES_INCLUDE   ? "profile_include"
           : list == PP_RULES_EXCLUDE ? "profile_exclude"
                                      : "profile_filter_file";
}

static bool compile(pp_rule_t *rule, pp_rule_list_t list)
{
    int error = regcomp(&rule->regex, rule->pattern, REG_EXTENDED);
    if (error) {
        char reason[128];
        regerror(error, &rule->regex, reason, sizeof reason);
        parsec_prof_warn("%s: regex(%.200s) is ignored: %s", pp_rules_parameter(list),
                         rule->pattern, reason);
    }
    return !error;
}

void pp_rules_add(pp_rules_t *rules, pp_rule_list_t list, pp_rule_form_t form, pp_slice_t pattern)
{
    pp_rule_t *rule = calloc(1, sizeof *rule + pattern.length + 1);
    if (!rule) {
        parsec_prof_warn("%s: no memory for a pattern; it is ignored", pp_rules_parameter(list));
        return;
    }
    memcpy(rule->pattern, pattern.at, pattern.length);
    rule->form = form;
    rule->plain = strcspn(rule->pattern, "*?[\\");
    if (form.is_regex && !compile(rule, list)) {
        free(rule);
        return;
    }
    pp_rule_t *last = rules->lists[list].last;
    rules->lists[list].last = *(last ? &last->next : &rules->lists[list].first) = rule;
    rules->has_scopes |= form.scopes != 0;
}

void pp_rules_clear(pp_rules_t *rules, pp_rule_list_t list)
{
    for (pp_rule_t *rule = rules->lists[list].first, *next; rule; rule = next) {
        next = rule->next;
        if (rule->form.is_regex)
            regfree(&rule->regex);
        free(rule);
    }
    rules->lists[list].first = rules->lists[list].last = NULL;
}

/* A name such as "operator[]" is matched by itself, whatever it would mean as a glob. */
static bool matches(const pp_rule_t *rule, const char *name)
{
    regmatch_t match;
    if (rule->form.is_regex)
        return regexec(&rule->regex, name, 1, &match, 0) == 0 && match.rm_so == 0 &&
               !name[match.rm_eo];
    if (strncmp(rule->pattern, name, rule->plain) != 0)
        return false;
    const char *pattern = rule->pattern + rule->plain, *rest = name + rule->plain;
    return strcmp(pattern, rest) == 0 || (*pattern && fnmatch(pattern, rest, 0) == 0);
}

/* A Fortran routine also goes by its symbol, and by its name without the module's. */
static bool matches_region(const pp_rule_t *rule, const char *name, const char *mangled)
{
    if (matches(rule, rule->form.is_mangled && *mangled ? mangled : name))
        return true;
    pp_fortran_name_t parts;
    if (rule->form.is_mangled ||
        !(pp_fortran_name(mangled, &parts) || strcmp(mangled, PP_FORTRAN_MAIN) == 0))
        return false;
    const char *colon = strrchr(name, ':');
    return matches(rule, mangled) || (colon && matches(rule, colon + 1));
}

/* Either side may be relative, and then stands for the end of the other. */
static bool matches_file(const pp_rule_t *rule, const char *file)
{
    if (matches(rule, file))
        return true;
    if (*file != '/')
        return strncmp(rule->pattern, "*/", 2) == 0 && fnmatch(rule->pattern + 2, file, 0) == 0;
    const char *pattern = rule->pattern;
    while (strncmp(pattern, "./", 2) == 0 || strncmp(pattern, "../", 3) == 0)
        pattern = strchr(pattern, '/') + 1;
    for (const char *slash = file; slash && *pattern != '*'; slash = strchr(slash + 1, '/'))
        if (fnmatch(pattern, slash + 1, 0) == 0)
            return true;
    return false;
}

/* Tries every rule, so that each knows if it has matched, and returns the last that does. */
static const pp_rule_t *last_match(pp_rule_t *rule, bool is_file, const char *name,
                                   const char *mangled, uint32_t *scopes)
{
    const pp_rule_t *last = NULL;
    for (; rule; rule = rule->next)
        if (is_file ? matches_file(rule, name) : matches_region(rule, name, mangled)) {
            rule->has_matched = true;
            *scopes |= rule->form.scopes;
            last = rule;
        }
    return last;
}

/* "EXCLUDE *" is how a filter file starts a list of what to include. */
static uint32_t decision_of(const pp_rule_t *rule)
{
    if (!rule || !rule->form.excludes)
        return 0;
    return strcmp(rule->pattern, "*") == 0 ? PP_TYPE_UNLISTED : PP_TYPE_EXCLUDED;
}

uint32_t pp_rules_decide(pp_rules_t *rules, const char *name, const char *mangled, const char *file)
{
    uint32_t decision = rules->has_scopes ? PP_TYPE_SCOPED : 0;
    const pp_rule_t *last[PP_NB_RULE_LISTS];
    for (int list = 0; list < PP_NB_RULE_LISTS; list++) {
        bool is_file = list == PP_RULES_FILES;
        const char *text = is_file ? file : name;
        last[list] =
            *text ? last_match(rules->lists[list].first, is_file, text, mangled, &decision) : NULL;
    }
    if (rules->lists[PP_RULES_INCLUDE].first && !last[PP_RULES_INCLUDE])
        decision |= PP_TYPE_UNLISTED;
    if (last[PP_RULES_EXCLUDE])
        decision |= PP_TYPE_EXCLUDED;
    return decision | decision_of(last[PP_RULES_REGIONS]) | decision_of(last[PP_RULES_FILES]);
}
