/* The table of parameters, and how each value becomes part of a configuration. */
#include "parsec_prof/config/table.h"

#include "base/text/parse.h"
#include "parsec_prof/config/backends.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { SUFFIX_ROOM = 96 }; /* in a path, for the likes of -PID-RANK.prof.old-N.live */

static bool is_word(const char *value, const char *word)
{
    value += strspn(value, " \t");
    size_t length = strlen(word);
    return strncasecmp(value, word, length) == 0 && !value[length + strspn(value + length, " \t")];
}

static const char *program_name(void)
{
    const char *name = program_invocation_short_name;
    return name && *name ? name : "program";
}

static bool append(char *path, const char *text, size_t length)
{
    size_t used = strlen(path);
    if (used + length >= PATH_MAX - SUFFIX_ROOM)
        return false;
    memcpy(path + used, text, length);
    path[used + length] = '\0';
    return true;
}

/* Replaces <app>, and a leading ~/ that no shell has seen. */
static bool read_path(const char *value, char *path)
{
    const char *home = secure_getenv("HOME");
    path[0] = '\0';
    if (home && strncmp(value, "~/", 2) == 0) {
        if (!append(path, home, strlen(home)))
            return false;
        value++;
    }
    for (const char *mark; (mark = strstr(value, "<app>")); value = mark + strlen("<app>"))
        if (!append(path, value, (size_t)(mark - value)) ||
            !append(path, program_name(), strlen(program_name())))
            return false;
    return append(path, value, strlen(value));
}

static bool read_filename(const char *value, pp_config_t *config)
{
    if (!read_path(is_word(value, "<none>") ? "" : value, config->filename))
        return false;
    bool is_folder = value[strlen(value) - 1] == '/';
    return !is_folder || append(config->filename, program_name(), strlen(program_name()));
}

/* A long label is cut between two characters: hosts pass whole command lines. */
static bool read_label(const char *value, pp_config_t *config)
{
    const char *label = is_word(value, "<app>") ? program_name() : value;
    size_t length = strnlen(label, sizeof config->label - 1);
    while (length && (label[length] & 0xc0) == 0x80)
        length--;
    snprintf(config->label, sizeof config->label, "%.*s", (int)length, label);
    return true;
}

static bool read_overflow(const char *value, pp_config_t *config)
{
    config->drop = is_word(value, "drop");
    return config->drop || is_word(value, "block");
}

static bool read_compression(const char *value, pp_config_t *config)
{
    config->compression = is_word(value, "on")    ? PP_COMPRESSION_ON
                          : is_word(value, "off") ? PP_COMPRESSION_OFF
                                                  : PP_COMPRESSION_AUTO;
    return config->compression != PP_COMPRESSION_AUTO || is_word(value, "auto");
}

static bool read_live_dir(const char *value, pp_config_t *config)
{
    config->live = is_word(value, "auto")                               ? PP_LIVE_AUTO
                   : is_word(value, "none") || is_word(value, "<none>") ? PP_LIVE_NONE
                                                                        : PP_LIVE_FOLDER;
    return read_path(config->live == PP_LIVE_FOLDER ? value : "", config->live_folder);
}

static bool read_keep(const char *value, pp_config_t *config)
{
    uint64_t count = 0;
    bool is_number = pp_parse_count(value, 1000, &count);
    config->keep = is_number ? (unsigned)count : UINT_MAX;
    return is_number || is_word(value, "all");
}

static bool read_max_size(const char *value, pp_config_t *config)
{
    config->max_size = is_word(value, "none") ? PP_MAX_SIZE_NONE : PP_MAX_SIZE_AUTO;
    return is_word(value, "none") || is_word(value, "auto") ||
           (pp_parse_bytes(value, &config->max_size) && config->max_size >= 64 << 10);
}

static bool read_ranks(const char *value, pp_config_t *config)
{
    bool all = is_word(value, "all");
    if (!all && (strlen(value) >= sizeof config->traced_ranks || pp_list_has(value, 0) < 0))
        return false;
    snprintf(config->traced_ranks, sizeof config->traced_ranks, "%s", all ? "" : value);
    return true;
}

static bool read_buffer_size(const char *value, pp_config_t *config)
{
    uint64_t bytes;
    if (!pp_parse_bytes(value, &bytes) || bytes < 8 << 10 || bytes > 1 << 30)
        return false;
    config->ring_size = UINT64_C(1) << (64 - __builtin_clzll(bytes - 1));
    return true;
}

static bool read_flush_period(const char *value, pp_config_t *config)
{
    return pp_parse_time(value, &config->flush_period) && config->flush_period >= 1000000 &&
           config->flush_period <= 24 * INT64_C(3600000000000);
}

static bool read_io_threads(const char *value, pp_config_t *config)
{
    uint64_t count = 0;
    bool valid = pp_parse_count(value, PP_MAX_IO_THREADS, &count) && count > 0;
    config->io_threads = (unsigned)count;
    return valid;
}

/* The threads take the listed CPUs in turn, lowest first. */
static bool read_io_core(const char *value, pp_config_t *config)
{
    size_t count = 0;
    if (is_word(value, "auto") || is_word(value, "any"))
        config->io_cores[count++] = is_word(value, "any") ? PP_IO_CORE_ANY : PP_IO_CORE_AUTO;
    else if (pp_list_meets(value, CPU_SETSIZE, UINT64_MAX) == 0)
        for (int cpu = 0; cpu < CPU_SETSIZE && count < PP_MAX_IO_THREADS; cpu++)
            if (pp_list_has(value, cpu) == 1)
                config->io_cores[count++] = cpu;
    for (size_t i = count; count > 0 && i < PP_MAX_IO_THREADS; i++)
        config->io_cores[i] = config->io_cores[i - count];
    return count > 0;
}

static bool read_topology(const char *value, pp_config_t *config)
{
    config->topology = is_word(value, "auto") || is_word(value, "start");
    return config->topology || is_word(value, "off");
}

static bool read_clock(const char *value, pp_config_t *config)
{
    config->cycle_counter = is_word(value, "auto");
    return config->cycle_counter || is_word(value, "monotonic");
}

static bool read_budget(const char *value, pp_config_t *config)
{
    uint64_t millionths = 0;
    bool valid = is_word(value, "none") || (pp_parse_percent(value, &millionths) &&
                                            millionths >= 100 && millionths <= 1000000);
    config->budget = (double)millionths / 1e6;
    return valid;
}

static const pp_param_t params[] = {
    {{"profile_filename", "<none>",
      "Traces are NAME-RANK.prof. <app> stands for the program's name; <none> records nothing."},
     .choices = "<none>, <app> or a path of under 4000 bytes",
     .read = read_filename},
    {{"profile_label", "<app>", "The run's label in the trace; <app> is the program's name."},
     .choices = "any text",
     .read = read_label},
    {{"profile_ranks", "all", "The ranks that record: all, or a list such as 0,4-7."},
     .choices = "all, or a list such as 0,4-7 of under 1024 bytes",
     .read = read_ranks,
     .is_list = true},
    {{"profile_include", "",
      "The only task classes and regions to record: names, globs or regex(...), separated by "
      "commas. tree(...) adds what runs inside them, and during(...) what any thread runs "
      "meanwhile."},
     .is_list = true},
    {{"profile_exclude", "",
      "Task classes and regions not to record, written as in profile_include."},
     .is_list = true},
    {{"profile_filter_file", "", "A filter file in Score-P's format."}, .is_list = false},
    {{"profile_budget", "none",
      "The share of a thread's time that recording may take, such as 1%. Types that are too "
      "frequent and too short for it are only counted."},
     .choices = "none, or a percentage from 0.01% to 100% with its sign",
     .read = read_budget},
    {{"profile_keep", "all",
      "How many earlier runs of the same name are kept, as .old-N: all, or a number."},
     .choices = "all, or a number from 0 to 1000",
     .read = read_keep},
    {{"profile_max_size", "auto",
      "The most that a rank's files take, its .live file included; further events are only "
      "counted. "
      "auto keeps the job to half the room that was free at its start; or none."},
     .choices = "auto, none or a size of at least 64K, such as 2G",
     .read = read_max_size},
    {{"profile_overflow", "block",
      "When a ring is full: block (the wait is recorded) or drop (the events are counted)."},
     .choices = "block or drop",
     .read = read_overflow},
    {{"profile_compression", "auto", "auto (while the I/O thread keeps up), on or off."},
     .choices = "auto, on or off",
     .read = read_compression},
    {{"profile_live_dir", "auto",
      "Where the .live file goes: auto (beside the trace, or node-local if that is on a network "
      "file system), a folder, or none (a killed run loses its last events)."},
     .choices = "auto, none or a path of under 4000 bytes",
     .read = read_live_dir},
    {{"profile_buffer_size", "1M",
      "Bytes in each stream's ring, from 8K to 1G, rounded up to a power of two."},
     .choices = "a size from 8K to 1G, such as 4M",
     .read = read_buffer_size},
    {{"profile_flush_period", "1s", "How long an event may wait before it is in the .prof file."},
     .choices = "a time from 1ms to 24h with its unit, such as 500ms or 10s",
     .read = read_flush_period},
    {{"profile_io_threads", "1",
      "How many threads pack, deflate and write. They are spread over the NUMA nodes."},
     .choices = "a number from 1 to 64",
     .read = read_io_threads},
    {{"profile_io_core", "auto",
      "Where the I/O threads run: auto (off the workers' cores), any, or a list of CPUs."},
     .choices = "auto, any or a list of the system's numbers of CPUs below 1024, such as 3,67",
     .read = read_io_core,
     .is_list = true},
    {{"profile_topology", "auto",
      "Whether hwloc describes the machine when the first trace starts: auto or start, or off."},
     .choices = "auto, start or off",
     .read = read_topology},
    {{"profile_clock", "auto", "auto (the cycle counter where the kernel trusts it) or monotonic."},
     .choices = "auto or monotonic",
     .read = read_clock},
    {{"pins", "", "The modules to load, separated by commas."}, .is_list = true},
    {{"mca_pins", "", "PaRSEC's name for pins."}, .is_list = true},
    {{"pins_path", "", "More folders to search for modules, separated by colons."},
     .is_list = false},
};

const pp_param_t *pp_param_at(size_t index)
{
    if (index < sizeof params / sizeof *params)
        return &params[index];
    index -= sizeof params / sizeof *params;
    for (const pp_backend_t *backend = pp_backends; backend < pp_backends + PP_NB_BACKENDS;
         backend++)
        for (size_t i = 0; i < PP_MAX_BACKEND_PARAMS && backend->params[i].about.name; i++)
            if (index-- == 0)
                return &backend->params[i];
    return NULL;
}

const pp_param_t *pp_param_named(pp_slice_t name)
{
    for (size_t i = 0; pp_param_at(i); i++)
        if (pp_slice_is(name, pp_param_at(i)->about.name))
            return pp_param_at(i);
    return NULL;
}

/* `choices` is a list such as "on, clocks or off". */
static bool is_choice(const char *value, const char *choices)
{
    char word[32];
    for (int length; sscanf(choices, " %31[^, ]%n", word, &length) == 1;
         choices += length + (choices[length] == ','))
        if (strcmp(word, "or") != 0 && is_word(value, word))
            return true;
    return false;
}

bool pp_param_read(const pp_param_t *param, const char *value, pp_config_t *config)
{
    value = *value ? value : param->about.fallback;
    return param->read ? param->read(value, config)
                       : !param->choices || is_choice(value, param->choices);
}

const parsec_prof_param_t *parsec_prof_param_describe(size_t index)
{
    return pp_param_at(index) ? &pp_param_at(index)->about : NULL;
}
