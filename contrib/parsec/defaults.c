/* Our modules see PaRSEC's tasks only if PaRSEC traces them. So where the user selects one, the two
 * parameters that make it do so get defaults, which any setting of the user's overrides. */
#include <dlfcn.h>
#include <errno.h>
#include <parsec_prof.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static void offer(const char *name, const char *value)
{
    char text[64];
    if (parsec_prof_param_get(name, text, sizeof text) >= 0)
        return;
    snprintf(text, sizeof text, "PARSEC_MCA_%s", name);
    setenv(text, value, 0);
}

/* At load time, as PaRSEC reads its parameters before it first calls us. */
__attribute__((constructor)) static void offer_defaults(void)
{
    char modules[8];
    if (!dlsym(RTLD_NEXT, "parsec_profiling_init") ||
        parsec_prof_param_get("pins", modules, sizeof modules) <= 0 ||
        strcasecmp(modules, "none") == 0)
        return;
    offer("profile_filename", program_invocation_short_name);
    offer("mca_pins", "task_profiler");
}
