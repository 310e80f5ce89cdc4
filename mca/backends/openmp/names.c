/* Reading debug information takes more stack than a thread of the program may have, so a thread of
 * our own does that. */
#include "mca/backends/openmp/names.h"

#include "base/symbols/demangle.h"
#include "base/symbols/source.h"
#include "base/threads/thread.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME_SIZE = 512 };

typedef struct {
    const segment_t *segment;
    bool is_entry;
    char function[NAME_SIZE / 2], place[NAME_SIZE / 3]; /* empty if they are not known */
} lookup_t;

/* A symbol without the compiler's suffixes and without parameters; empty if it is all the
 * compiler's. */
static void name_symbol(const char *symbol, char *name, size_t size)
{
    snprintf(name, size, "%.*s", (int)strcspn(symbol, "."), symbol);
    char *plain = pp_demangle(name);
    if (plain)
        snprintf(name, size, "%.*s", (int)strcspn(plain + 1, "(") + 1, plain);
    free(plain);
}

static void *look_up(void *argument)
{
    lookup_t *lookup = argument;
    module_t module = lookup->segment->module;
    if (!*module.path)
        module.path = "/proc/self/exe";
    source_t source = source_find(&module, lookup->segment->address, lookup->is_entry);
    if (source.file)
        snprintf(lookup->place, sizeof lookup->place, "%.140s:%d", basename(source.file),
                 source.line);
    if (source.function)
        snprintf(lookup->function, sizeof lookup->function, "%s", source.function);
    else if (source.symbol)
        name_symbol(source.symbol, lookup->function, sizeof lookup->function);
    return NULL;
}

/* Joining a thread is a cancellation point, which the program's construct is not. */
static void look_up_on_own_thread(lookup_t *lookup)
{
    pthread_t thread;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (pp_spawn(&thread, look_up, lookup) == 0)
        pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

static const char *file_of(const module_t *module)
{
    static char program[PATH_MAX];
    if (*module->path)
        return basename(module->path);
    return readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? basename(program)
                                                                       : "program";
}

const char *name_of_site(const segment_t *segment, bool is_entry, const char *prefix)
{
    static char name[NAME_SIZE];
    static lookup_t lookup;
    lookup = (lookup_t){.segment = segment, .is_entry = is_entry};
    look_up_on_own_thread(&lookup);
    if (!*lookup.place)
        snprintf(lookup.place, sizeof lookup.place, "%.140s+0x%" PRIxPTR, file_of(&segment->module),
                 segment->address - segment->module.bias);
    if (*lookup.function)
        snprintf(name, sizeof name, "%s%s (%s)", prefix, lookup.function, lookup.place);
    else
        snprintf(name, sizeof name, "%s%s", prefix, lookup.place);
    return name;
}
