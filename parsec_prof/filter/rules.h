/* A filter's rules: how they are read, and what they say about a name. */
#ifndef PP_FILTER_RULES_H
#define PP_FILTER_RULES_H

#include "parsec_prof/config/text.h"
#include "parsec_prof/dictionary/dictionary.h"

#include <regex.h>

typedef enum {
    PP_RULES_INCLUDE, /* profile_include */
    PP_RULES_EXCLUDE, /* profile_exclude */
    PP_RULES_REGIONS, /* the two sections of profile_filter_file */
    PP_RULES_FILES,
    PP_NB_RULE_LISTS
} pp_rule_list_t;

typedef struct {
    bool excludes, is_mangled, is_regex;
    uint32_t scopes; /* the PP_TYPE_OPENS_* that it gives to what it matches */
} pp_rule_form_t;

typedef struct pp_rule {
    struct pp_rule *next;
    pp_rule_form_t form;
    bool has_matched;
    size_t plain; /* bytes before the first that is special in a glob */
    regex_t regex;
    char pattern[];
} pp_rule_t;

/* All zero when empty. */
typedef struct {
    struct {
        pp_rule_t *first, *last;
    } lists[PP_NB_RULE_LISTS];
    bool has_scopes;
} pp_rules_t;

/* A bad regular expression gets a warning, and is left out. */
void pp_rules_add(pp_rules_t *rules, pp_rule_list_t list, pp_rule_form_t form, pp_slice_t pattern);
void pp_rules_clear(pp_rules_t *rules, pp_rule_list_t list);

/* The parameter that a list comes from. */
const char *pp_rules_parameter(pp_rule_list_t list);

/* The PP_TYPE_DECISION bits of a name, with PP_TYPE_SCOPED. `mangled` and `file` may be empty. */
uint32_t pp_rules_decide(pp_rules_t *rules, const char *name, const char *mangled,
                         const char *file);

/* Reads the value of profile_include or profile_exclude. What is malformed gets a warning. */
void pp_rules_read_list(pp_rules_t *rules, pp_rule_list_t list, pp_slice_t text);

/* Reads a Score-P filter file. If it is malformed, it gets a warning and gives no rules. */
bool pp_rules_read_scorep(pp_rules_t *rules, const char *path, pp_slice_t text);

#endif
