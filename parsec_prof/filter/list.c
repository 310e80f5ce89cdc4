/* Reads profile_include and profile_exclude: names, globs, regex(), tree() and during(). */
#include "parsec_prof/filter/rules.h"

#include <parsec_prof.h>

typedef struct {
    pp_rules_t *rules;
    pp_rule_list_t list;
} target_t;

static pp_slice_t trimmed(pp_slice_t text)
{
    for (; text.length && pp_is_blank(*text.at); text.length--)
        text.at++;
    while (text.length && pp_is_blank(text.at[text.length - 1]) &&
           !(text.length > 1 && text.at[text.length - 2] == '\\'))
        text.length--;
    return text;
}

/* Takes the text up to a comma that is neither escaped nor in parentheses. */
static pp_slice_t next_item(pp_slice_t *rest)
{
    size_t length = 0, depth = 0;
    for (; length < rest->length && (depth || rest->at[length] != ','); length++) {
        char c = rest->at[length];
        length += c == '\\' && length + 1 < rest->length;
        depth = depth + (c == '(') - (c == ')' && depth);
    }
    pp_slice_t item = {rest->at, length};
    length += length < rest->length;
    *rest = (pp_slice_t){rest->at + length, rest->length - length};
    return trimmed(item);
}

/* If the item is `opening` followed by a text and ")", it becomes that text. */
static bool unwrap(const target_t *target, pp_slice_t *item, const char *opening)
{
    if (!pp_slice_starts(*item, opening))
        return false;
    size_t skipped = strlen(opening);
    if (item->at[item->length - 1] == ')') {
        *item = (pp_slice_t){item->at + skipped, item->length - skipped - 1};
    } else {
        parsec_prof_warn("%s: \"%.*s\" is ignored: end it with \")\"",
                         pp_rules_parameter(target->list),
                         (int)(item->length < 200 ? item->length : 200), item->at);
        item->length = 0;
    }
    return true;
}

static void add_pattern(const target_t *target, pp_slice_t item, uint32_t scopes)
{
    pp_rule_form_t form = {.excludes = target->list == PP_RULES_EXCLUDE, .scopes = scopes};
    form.is_regex = unwrap(target, &item, "regex(");
    if (item.length)
        pp_rules_add(target->rules, target->list, form, item);
}

void pp_rules_read_list(pp_rules_t *rules, pp_rule_list_t list, pp_slice_t text)
{
    const target_t target = {rules, list};
    bool excludes = list == PP_RULES_EXCLUDE;
    while (text.length) {
        pp_slice_t item = next_item(&text);
        uint32_t scope = 0;
        if (unwrap(&target, &item, "tree("))
            scope = excludes ? PP_TYPE_OPENS_TREE_OUT : PP_TYPE_OPENS_TREE_IN;
        else if (unwrap(&target, &item, "during("))
            scope = excludes ? PP_TYPE_OPENS_TIME_OUT : PP_TYPE_OPENS_TIME_IN;
        while (item.length)
            add_pattern(&target, next_item(&item), scope);
    }
}
