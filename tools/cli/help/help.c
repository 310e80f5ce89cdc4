/* Finds a command's text among those that the build compiled in. */
#include "tools/cli/help/help.h"

#include "tools/cli/console.h"

#include <errno.h>
#include <string.h>

static const struct {
    const char *command, *text;
} texts[] = {
#include "texts.inc"
};

int pp_print_help(const char *command, FILE *out)
{
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (strcmp(texts[i].command, command) != 0)
            continue;
        if (fputs(texts[i].text, out) >= 0 && fflush(out) == 0)
            return PP_EXIT_DONE;
        pp_complain("cannot write the help: %s", strerror(errno));
        return PP_EXIT_FAILED;
    }
    pp_complain("there is no help for %s", command);
    return PP_EXIT_FAILED;
}
