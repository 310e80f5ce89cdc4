/* A pattern is a glob, and a word of the file, so C++ names need escapes. */
#include "tools/parsec-prof/refine/filter.h"

#include "base/text/utf8.h"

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
