/* parsec-prof params: lists the recorder's parameters, and every module with its own. */
#include "base/text/safe_text.h"
#include "tools/cli/console.h"
#include "tools/parsec-prof/commands.h"

#include <getopt.h>
#include <parsec_prof/module.h>
#include <stdbool.h>
#include <string.h>

enum { WIDTH = 80 };

typedef struct {
    const char *word;
    size_t nb_shown;
} listing_t;

static void print_wrapped(int indent, const char *text)
{
    size_t column = 0;
    for (size_t length; text && *(text += strspn(text, " \n")); text += length) {
        length = strcspn(text, " \n");
        if (column > 0 && column + 1 + length > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s", column ? 1 : indent, "") + length;
        pp_safe_print(stdout, text, length);
    }
    if (column > 0)
        putchar('\n');
}

static void print_param(listing_t *listing, int indent, const parsec_prof_param_t *param)
{
    char value[512];
    bool has_default = param->fallback && *param->fallback;
    printf("%*s%s (default: %s", indent, "", PP_SAFE(param->name),
           has_default ? PP_SAFE(param->fallback) : "not set");
    if (parsec_prof_param_get(param->name, value, sizeof value) >= 0)
        printf("; now: %s", PP_SAFE(value));
    puts(")");
    print_wrapped(indent + 4, param->help);
    listing->nb_shown++;
}

static bool has_param(const parsec_prof_module_t *module, const char *word)
{
    for (const parsec_prof_param_t *param = module->params; param && param->name; param++)
        if (strstr(param->name, word))
            return true;
    return false;
}

static void print_module(const char *name, const parsec_prof_module_t *module, const char *file,
                         const char *problem, void *context)
{
    listing_t *listing = context;
    if (!strstr(name, listing->word) && !(module && has_param(module, listing->word)))
        return;
    printf("%sModule %s (%s)\n", listing->nb_shown++ ? "\n" : "", name,
           !module ? "unusable"
           : file  ? PP_SAFE(file)
                   : "built in");
    print_wrapped(2, module ? module->help : problem);
    for (const parsec_prof_param_t *param = module ? module->params : NULL; param && param->name;
         param++)
        print_param(listing, 2, param);
}

int command_params(int argc, char **argv)
{
    static const struct option flags[] = {PP_COMMON_FLAGS, {0}};
    if (parsec_prof_param_take_args(&argc, argv) < 0)
        return pp_usage_error("parsec-prof params", "%s", parsec_prof_last_error());
    int flag = getopt_long(argc, argv, "h", flags, NULL);
    if (flag != -1)
        return pp_common_flag("parsec-prof params", flag);
    if (argc - optind > 1)
        return pp_usage_error("parsec-prof params", "give at most one word");

    listing_t listing = {.word = optind < argc ? argv[optind] : ""};
    const parsec_prof_param_t *param;
    for (size_t i = 0; (param = parsec_prof_param_describe(i)); i++)
        if (strstr(param->name, listing.word))
            print_param(&listing, 0, param);
    if (parsec_prof_pins_list(print_module, &listing) < 0)
        pp_complain("%s", parsec_prof_last_error());
    else if (listing.nb_shown == 0)
        pp_complain("no parameter or module has \"%s\" in its name", listing.word);
    else if (fflush(stdout) != 0 || ferror(stdout))
        pp_complain("cannot write to standard output");
    else
        return PP_EXIT_DONE;
    return PP_EXIT_FAILED;
}
