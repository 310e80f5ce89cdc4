/* Reads the filter's parameters, applies it to the types, and accounts for it. */
#include "parsec_prof/filter/filter.h"

#include "parsec_prof/config/text.h"
#include "parsec_prof/filter/rules.h"
#include "parsec_prof/filter/scope.h"
#include "parsec_prof/writer/writer.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_NAMED = 8 };
enum { TEXT_FILE = PP_RULES_REGIONS, TEXT_RULES, NB_TEXTS };

static struct {
    unsigned holders;
    pp_rules_t rules;
    char *texts[NB_TEXTS]; /* the parameters, by list, then the file's content; NULL if unset */
} filter;

uint32_t pp_filter_decide(const pp_meta_t *type)
{
    int64_t role = type->numbers[PP_TYPE_ROLE];
    if (role != PARSEC_PROF_ROLE_TASK && role != PARSEC_PROF_ROLE_REGION)
        return 0;
    const char *mangled = type->texts[PP_TYPE_MANGLED], *file = type->texts[PP_TYPE_FILE];
    return pp_rules_decide(&filter.rules, type->texts[PP_NAME], mangled ? mangled : "",
                           file ? file : "");
}

/* NULL if it is unset, which needs no memory. */
static char *read_parameter(const char *name)
{
    if (parsec_prof_param_get(name, NULL, 0) <= 0)
        return NULL;
    char *value = pp_param_copy(parsec_prof_param_get, name, "");
    if (!value)
        parsec_prof_warn("no memory to read %s; it is ignored", name);
    return value;
}

static void read_file(const char *path)
{
    static pp_buffer_t buffer; /* too large for a fiber's stack */
    struct stat status;
    pp_buffer_add_text_file(&buffer, path);
    pp_slice_t text = pp_buffer_text(&buffer);
    if (buffer.error || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        parsec_prof_warn("profile_filter_file: cannot read %.600s: %s. It is ignored", path,
                         buffer.error ? pp_buffer_failure(&buffer) : "it is no regular file");
    else if (pp_rules_read_scorep(&filter.rules, path, text))
        filter.texts[TEXT_RULES] = strndup(text.at, text.length);
    pp_buffer_clear(&buffer);
}

static void clear(void)
{
    for (int list = 0; list < PP_NB_RULE_LISTS; list++)
        pp_rules_clear(&filter.rules, list);
    for (int i = 0; i < NB_TEXTS; i++)
        free(filter.texts[i]);
    filter.rules.has_scopes = false;
    memset(filter.texts, 0, sizeof filter.texts);
}

static void decide_again(const pp_meta_t *type)
{
    pp_type_change((int)type->numbers[PP_SUBJECT], PP_TYPE_DECISION | PP_TYPE_SCOPED,
                   pp_filter_decide(type));
}

void pp_filter_hold(void)
{
    if (filter.holders++ > 0)
        return;
    clear(); /* not on release, which exit() may do in the middle of a malloc() */
    for (int list = 0; list <= TEXT_FILE; list++) {
        const char *text = filter.texts[list] = read_parameter(pp_rules_parameter(list));
        if (text && list == TEXT_FILE)
            read_file(text);
        else if (text)
            pp_rules_read_list(&filter.rules, list, pp_slice(text));
    }
    pp_types_visit(decide_again);
}

void pp_filter_describe(void)
{
    for (int i = 0; i < NB_TEXTS; i++)
        if (filter.texts[i] && (i < TEXT_FILE || filter.texts[TEXT_RULES]))
            pp_writer_inform(pp_writer,
                             i == TEXT_RULES ? "profile_filter_rules" : pp_rules_parameter(i),
                             filter.texts[i]);
}

/* One warning for a list: a filter file for a large program can have thousands of such rules. */
static void warn_of_idle_rules(pp_rule_list_t list)
{
    char names[MAX_NAMED * 128] = "", more[32] = "";
    size_t count = 0, used = 0;
    for (const pp_rule_t *rule = filter.rules.lists[list].first; rule; rule = rule->next)
        if (!rule->has_matched && count++ < MAX_NAMED)
            used += (size_t)snprintf(names + used, sizeof names - used,
                                     rule->form.is_regex ? "%sregex(%.100s)" : "%s\"%.100s\"",
                                     used ? ", " : "", rule->pattern);
    if (count > MAX_NAMED)
        snprintf(more, sizeof more, " and %zu more", count - MAX_NAMED);
    if (count > 0)
        parsec_prof_warn("%s: %s%s matched no %s", pp_rules_parameter(list), names, more,
                         list == PP_RULES_FILES ? "region's source file" : "task class or region");
}

void pp_filter_release(void)
{
    if (filter.holders == 0 || --filter.holders > 0)
        return;
    for (int list = 0; list < PP_NB_RULE_LISTS; list++)
        warn_of_idle_rules(list);
}

void pp_filter_hold_inherited(void)
{
    filter.holders++;
}

void pp_filter_forget(void)
{
    filter.holders = 0;
    pp_scopes_keep_only_callers();
}
