/* Makes a trace's configuration from the sources, and warns of what is wrong in them. */
#include "parsec_prof/config/config.h"

#include "base/files/handle.h"
#include "base/text/parse.h"
#include "base/threads/clock.h"
#include "parsec_prof/config/launcher.h"
#include "parsec_prof/config/sources.h"
#include "parsec_prof/config/table.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/host/message.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

/* ---- The rank: what the host says wins over what its launcher says ---- */

/* What the host said, guarded by PP_LOCK_PARAMS. */
static struct {
    pp_place_t place;
    bool has_run_id;
} host = {.place = {.rank = -1, .nb_ranks = -1}};

pp_place_t pp_place(void)
{
    pp_place_t place = pp_place_from_launchers();
    pp_lock(PP_LOCK_PARAMS);
    if (host.place.rank >= 0)
        place.rank = host.place.rank;
    if (host.place.nb_ranks >= 0)
        place.nb_ranks = host.place.nb_ranks;
    if (host.has_run_id)
        pp_place_set_run_id(&place, host.place.run_id);
    pp_unlock(PP_LOCK_PARAMS);
    if (place.rank >= place.nb_ranks)
        place.nb_ranks = 0;
    return place;
}

int parsec_prof_set_rank(int rank, int nb_ranks, const char *run_id)
{
    PP_KEEP_ERRNO;
    if (nb_ranks > 0 && rank >= nb_ranks)
        return pp_fail(EINVAL, "there is no rank %d among %d: ranks count from 0", rank, nb_ranks);
    pp_place_t place = {.rank = rank, .nb_ranks = nb_ranks};
    pp_place_set_run_id(&place, run_id ? run_id : "");
    pp_lock(PP_LOCK_PARAMS);
    host.place = place;
    host.has_run_id = run_id != NULL;
    pp_unlock(PP_LOCK_PARAMS);
    return 0;
}

int parsec_prof_rank(void)
{
    PP_KEEP_ERRNO;
    return pp_place().rank;
}

/* ---- The parameters ---- */

enum { MAX_QUOTED = 200, MAX_HINTS = 10 };

typedef struct {
    char text[640];
} phrase_t;

static phrase_t where(const pp_sources_t *sources, pp_source_t source, unsigned line)
{
    static const char *const places[PP_NB_SOURCES] = {
        [PP_FROM_SET] = "set by the program",       [PP_FROM_COMMAND_LINE] = "on the command line",
        [PP_FROM_RUN] = "given to parsec-prof run", [PP_FROM_LATE_PAIRS] = "on the command line",
        [PP_FROM_MPIRUN] = "given to mpirun",       [PP_FROM_ENVIRONMENT] = "in the environment",
        [PP_FROM_DEFAULT] = "set by the program",
    };
    phrase_t phrase;
    if (source == PP_FROM_FILE)
        snprintf(phrase.text, sizeof phrase.text, "in %.600s, line %u", sources->path, line);
    else
        snprintf(phrase.text, sizeof phrase.text, "%s", places[source]);
    return phrase;
}

/* Control characters are spelled out: a stray carriage return is often the very fault. */
static phrase_t shown(pp_slice_t text)
{
    phrase_t phrase = {""};
    size_t used = 0, i = 0;
    for (; i < text.length && used < MAX_QUOTED; i++) {
        unsigned char c = (unsigned char)text.at[i];
        used += (size_t)sprintf(phrase.text + used, c < ' ' || c == 0x7f ? "\\x%02x" : "%c", c);
    }
    if (i < text.length)
        memcpy(phrase.text + used, "...", sizeof "...");
    return phrase;
}

static const char *prefix_of(pp_source_t source)
{
    return source == PP_FROM_ENVIRONMENT ? "PARSEC_MCA_" : "";
}

typedef struct {
    const pp_sources_t *sources;
    pp_source_t source;
    unsigned nb_hints;
} review_t;

static void review_pair(const pp_pair_t *pair, void *context)
{
    review_t *review = context;
    const char *meant = pp_name_meant(pair->name), *prefix = prefix_of(review->source);
    bool lacks_value = !pair->value.at && pp_name_is_ours(pair->name);
    if ((!meant && !lacks_value && !pair->fault) || review->nb_hints++ >= MAX_HINTS)
        return;
    phrase_t name = shown(pair->name), place = where(review->sources, review->source, pair->line);
    if (pair->fault)
        parsec_prof_warn("%s %s is ignored: it has %s", name.text, place.text, pair->fault);
    else if (meant && pair->value.at)
        parsec_prof_warn("%s%s %s is not a parameter; did you mean %s%s?", prefix, name.text,
                         place.text, prefix, meant);
    else
        parsec_prof_warn(review->source == PP_FROM_FILE ? "%s %s is ignored: write %s = VALUE"
                                                        : "%s %s is ignored: write --mca %s VALUE",
                         name.text, place.text, meant ? meant : name.text);
}

static void review_sources(const pp_sources_t *sources)
{
    if (sources->arguments.error)
        parsec_prof_warn("cannot read the command line: %s; its --mca parameters are ignored",
                         pp_strerror(sources->arguments.error));
    if (sources->file.error)
        parsec_prof_warn("cannot read %s: %s; its parameters are ignored", sources->path,
                         pp_buffer_failure(&sources->file));
    review_t review = {.sources = sources};
    for (review.source = PP_FROM_COMMAND_LINE; review.source <= PP_FROM_FILE; review.source++)
        pp_sources_visit(sources, review.source, review_pair, &review);
}

static void read_param(const pp_sources_t *sources, const pp_param_t *param, pp_config_t *config)
{
    /* A value that is cut to this size is still too long for every parameter with a limit. */
    char text[PATH_MAX] = "";
    const char *name = param->about.name;
    pp_value_t value = {.text = text, .size = sizeof text};
    pp_sources_find(sources, PP_FROM_SET, name, &value);
    if (pp_param_read(param, text, config))
        return;
    phrase_t bad = shown(pp_slice(text)), place = where(sources, value.source, value.line);
    const char *prefix = prefix_of(value.source), *fallback = text;
    if (!pp_sources_find(sources, PP_FROM_DEFAULT, name, &value) || !*text ||
        !pp_param_read(param, text, config)) {
        fallback = param->about.fallback;
        pp_param_read(param, fallback, config);
    }
    parsec_prof_warn("%s%s %s cannot be \"%s\": use %s. Going on with %s", prefix, name, place.text,
                     bad.text, param->choices, fallback);
}

void pp_config_read(pp_config_t *config)
{
    PP_KEEP_ERRNO;
    pp_place_t place = pp_place();
    memset(config, 0, sizeof *config);
    config->rank = place.rank;
    config->nb_ranks = place.nb_ranks;
    snprintf(config->run_id, sizeof config->run_id, "%s", place.run_id);

    pp_sources_t sources;
    pp_sources_open(&sources);
    review_sources(&sources);
    for (size_t i = 0; pp_param_at(i); i++)
        read_param(&sources, pp_param_at(i), config);
    pp_sources_close(&sources);

    if (config->traced_ranks[0] && pp_list_has(config->traced_ranks, config->rank) != 1)
        config->filename[0] = '\0';
}

static uint64_t make_nonce(void)
{
    uint64_t nonce = 0;
    if (getrandom(&nonce, sizeof nonce, GRND_NONBLOCK) != sizeof nonce)
        nonce = pp_nanoseconds(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    return nonce;
}

void pp_config_identify(pp_config_t *config)
{
    if (!config->filename[0])
        return;
    if (!config->run_id[0])
        config->hints = pp_run_hints();
    struct utsname system;
    pp_read_line("/proc/sys/kernel/random/boot_id", config->boot_id, sizeof config->boot_id);
    if (!config->boot_id[0] && uname(&system) == 0)
        snprintf(config->boot_id, sizeof config->boot_id, "%s", system.nodename);
    pp_path_t folder; /* in full, for a child that changes its own */
    if (config->live == PP_LIVE_FOLDER &&
        pp_absolute_path(config->live_folder, folder.text, PATH_MAX) < PATH_MAX)
        memcpy(config->live_folder, folder.text, PATH_MAX);
    config->nonce = make_nonce();
    pp_tree_admit(config);
}
