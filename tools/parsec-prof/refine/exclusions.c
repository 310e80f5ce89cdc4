/* GCC excludes each function whose qualified name, without parameters, has one of the words in it.
 * It spells types in its own way, so a word is the part of a name that has none, and is left out if
 * it could be found in any function that stays, whether or not that has run. */
#include "tools/parsec-prof/refine/exclusions.h"

#include "base/symbols/demangle.h"
#include "base/symbols/symbols.h"
#include "base/text/utf8.h"

#include <ctype.h>

/* What GCC may print where the demangler prints something else. */
static const char gcc_spellings[] =
    "{anonymous}::<lambda(auto:1)>::<unnamed struct>::<unnamed union>::<unnamed class>::"
    "<unnamed enum>::long long unsigned int short signed char __int128 __complex__ __vector(4) "
    "std::nullptr_t nullptr true false _FUN";

typedef struct {
    const pp_names_t *dropped;
    pp_names_t functions; /* every name in the modules, imports included */
    PP_ARRAY(char) kept;  /* the names of those that stay, one a line */
    bool has_cxx;
    bool has_aliases; /* GCC may print a kept name with identifiers that its symbol lacks */
} program_t;

static bool is_identifier(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c & 0x80;
}

/* GCC prints no ABI tags. */
static void remove_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

/* The bracket that opens what closes at `at`, or NULL. */
static char *find_opening(const char *name, char *at, char opening)
{
    const char closing = *at;
    for (size_t depth = 0;; at--) {
        depth += (size_t)(*at == closing) - (size_t)(*at == opening);
        if (!depth)
            return at;
        if (at == name)
            return NULL;
    }
}

/* Leaves the qualified name, after any return type. False if it has another shape, as when the
 * function returns a pointer to a function. */
static bool remove_parameters(char *name)
{
    char *end = strrchr(name, ')');
    if (!end)
        return true;
    char *start = end[1] && end[1] != ' ' ? NULL : find_opening(name, end, '(');
    if (!start || start == name ||
        (start[-1] == ')' && (start - name < 10 || strncmp(start - 10, "operator()", 10) != 0)))
        return false;
    *start = '\0';
    return true;
}

/* Conversions, and the parameters of a lambda or of an enclosing function, come with their
 * typedefs' names, and an enumerator as a template's argument with its own. */
static bool may_have_aliases(const char *name)
{
    for (const char *at = name; (at = strchr(at, '(')); at++)
        if (at[1] != ')' && strncmp(at, "(anonymous namespace)", 21) != 0)
            return true;
    return strstr(name, "::operator ") != NULL;
}

static bool keep(program_t *program, const char *name, bool has_run)
{
    size_t start = program->kept.count, size = strlen(name) + 1;
    if (pp_names_find(program->dropped, name, size - 1) >= 0)
        return true;
    if (!pp_array_append(&program->kept, name, size))
        return false;
    char *copy = program->kept.items + start;
    remove_tags(copy);
    remove_parameters(copy);
    program->has_cxx |= strpbrk(copy, "<({") != NULL;
    program->has_aliases |= has_run && may_have_aliases(copy);
    program->kept.count = start + strlen(copy) + 1;
    program->kept.items[program->kept.count - 1] = '\n';
    return true;
}

/* A library that is not instrumented gets named when a function of its headers is inlined. */
static bool is_instrumented(const pp_symbols_t *symbols)
{
    for (size_t i = 0; i < symbols->list.count; i++)
        if (!symbols->list.items[i].has_code &&
            strncmp(symbols->list.items[i].name, "__cyg_profile_func_enter", 24) == 0)
            return true;
    return false;
}

static bool add_module(program_t *program, const char *path, flag_t *flag)
{
    pp_symbols_t symbols;
    bool is_read = pp_symbols_read(&symbols, path), is_wanted = is_instrumented(&symbols);
    if (!is_read || (is_wanted && symbols.is_stripped))
        flag->unread = path;
    bool worked = true;
    for (size_t i = 0; worked && is_wanted && i < symbols.list.count; i++) {
        char *name = pp_function_name_in(&symbols, symbols.list.items[i].name);
        worked = name && pp_names_keep(&program->functions, name) &&
                 (!symbols.list.items[i].has_code || keep(program, name, false));
        free(name);
    }
    pp_symbols_free(&symbols);
    return worked;
}

/* Where the operator's own name starts, as "operator[]"; NULL if the name does not end in one. */
static char *find_operator(char *name)
{
    char *at = name + strlen(name);
    while (at > name && strchr("+-*/%^&|~!=<>[]()", at[-1]))
        at--;
    return *at && at - name >= 8 && strncmp(at - 8, "operator", 8) == 0 ? at - 8 : NULL;
}

/* Cuts `name` to its word, which has the scopes back to the last that is not a plain identifier.
 * NULL if there is none, as for a conversion. */
static char *cut_word(char *name)
{
    remove_tags(name);
    if (!remove_parameters(name) || strstr(name, "operator "))
        return NULL;
    char *at = find_operator(name);
    if (!at) {
        at = name + strlen(name) - 1;
        if (*at == '>' && (at = find_opening(name, at, '<')) && at > name)
            at--[1] = '\0';
        if (!at || !is_identifier(*at))
            return NULL;
    }
    while (at > name && (is_identifier(at[-1]) || at[-1] == ':' || at[-1] == '~'))
        at--;
    return at;
}

static bool is_safe(const program_t *program, const char *word)
{
    if (program->has_aliases && !strchr(word, '~') && !strstr(word, "::operator"))
        return false;
    if (program->has_cxx && strstr(gcc_spellings, word))
        return false;
    return !program->kept.count ||
           !memmem(program->kept.items, program->kept.count, word, strlen(word));
}

static bool add_word(flag_t *flag, const program_t *program, const char *name)
{
    if (pp_names_find(&program->functions, name, strlen(name)) < 0)
        return true; /* a region of another kind */
    char *copy = strdup(name);
    const char *word = copy ? cut_word(copy) : NULL;
    bool worked = copy != NULL;
    if (word && is_safe(program, word))
        worked = pp_names_keep(&flag->words, word);
    else if (flag->nb_unsafe++ == 0)
        flag->example = name;
    free(copy);
    return worked;
}

bool flag_make(flag_t *flag, const pp_names_t *dropped, const calls_t *kept,
               const pp_names_t *modules)
{
    *flag = (flag_t){0};
    program_t program = {.dropped = dropped};
    bool worked = true;
    for (size_t i = 0; worked && dropped->list.count && i < modules->list.count; i++)
        worked = add_module(&program, modules->list.items[i].text, flag);
    for (size_t i = 0; worked && i < kept->callees.count; i++) {
        const callee_t *callee = &kept->callees.items[i];
        if (pp_names_find(&program.functions, callee->name, strlen(callee->name)) >= 0)
            worked = keep(&program, callee->name, callee->calls > 0);
    }
    for (size_t i = 0; worked && !flag->unread && i < dropped->list.count; i++)
        worked = add_word(flag, &program, dropped->list.items[i].text);
    pp_names_free(&program.functions);
    pp_array_free(&program.kept);
    return worked;
}

/* A pattern is a glob, and a word of the file, so C++ names need escapes. */

static bool is_keyword(const char *name)
{
    static const char *const keywords[] = {"INCLUDE", "EXCLUDE", "MANGLED", "DEMANGLED"};
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++)
        if (strcmp(name, keywords[i]) == 0)
            return true;
    return strncmp(name, "SCOREP_", 7) == 0;
}

static void print_pattern(const char *name, FILE *out)
{
    static const char special[] = " \t\f\v#*?[]\\";
    /* A word that starts with a backslash is a pattern, whatever it holds. */
    if (is_keyword(name) || (pp_typing_fault(name, strlen(name)) && !strchr(special, *name)))
        fputc('\\', out);
    for (; *name; name++) {
        if (*name == '\n' || *name == '\r')
            fputs("[[:cntrl:]]", out);
        else
            fprintf(out, "%s%c", strchr(special, *name) ? "\\" : "", *name);
    }
}

void filter_print(const pp_names_t *dropped, FILE *out)
{
    fputs("# Short and frequent, as found by parsec-prof refine.\nSCOREP_REGION_NAMES_BEGIN\n",
          out);
    for (size_t i = 0; i < dropped->list.count; i++) {
        fputs("  EXCLUDE ", out);
        print_pattern(dropped->list.items[i].text, out);
        fputc('\n', out);
    }
    fputs("SCOREP_REGION_NAMES_END\n", out);
}
