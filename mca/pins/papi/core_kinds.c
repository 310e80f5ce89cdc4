/* Only the PMU of a kind of core lists its `cpus` in sysfs. Uncore ones have a `cpumask`. */
#include "mca/pins/papi/source.h"

#include "base/files/handle.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* `path` names the PMU's file `cpus`, and is changed. Returns 0 on failure. */
static uint32_t read_type(char *path)
{
    char text[32];
    memcpy(strrchr(path, '/'), "/type", sizeof "/type");
    pp_read_line(path, text, sizeof text);
    return (uint32_t)strtoul(text, NULL, 10);
}

const pp_core_kinds_t *pp_core_kinds(void)
{
    static pp_core_kinds_t kinds;
    static bool is_known;
    glob_t found;
    if (!is_known && glob("/sys/bus/event_source/devices/*/cpus", 0, NULL, &found) == 0) {
        for (size_t i = 0; found.gl_pathc > 1 && i < found.gl_pathc && i < PP_MAX_CORE_KINDS; i++)
            if ((kinds.pmus[kinds.count] = read_type(found.gl_pathv[i])))
                kinds.count++;
        globfree(&found);
    }
    is_known = true;
    return &kinds;
}
