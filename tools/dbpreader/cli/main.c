/* dbpreader: reads its command line, opens the run and hands it to the command. */
#include "tools/cli/console.h"
#include "tools/cli/selection.h"
#include "tools/dbpreader/cli/commands.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* dump prints all items, and check those that tell of something missing. */
static int command_dump(dbp_run_t *run, bool as_json)
{
    const dbp_item_t *item;
    int status = 0;
    print_axis(run, as_json);
    print_missed(run, as_json);
    print_lives(run, as_json);
    while (!ferror_unlocked(stdout) && (status = dbp_run_next(run, &item)) > 0)
        print_item(run, item, as_json);
    return status < 0 ? status : 0;
}

static int command_check(dbp_run_t *run, bool as_json)
{
    uint64_t spans = 0, errors = 0, gaps = 0, dropped = 0;
    const dbp_item_t *item;
    int status;
    size_t missed = print_missed(run, as_json);
    while ((status = dbp_run_next(run, &item)) > 0) {
        spans += item->kind == DBP_ITEM_SPAN;
        errors += item->kind == DBP_ITEM_ERROR;
        gaps += item->kind == DBP_ITEM_GAP;
        if (item->kind == DBP_ITEM_ERROR || item->kind == DBP_ITEM_GAP)
            print_item(run, item, as_json);
    }
    if (status < 0 || as_json)
        return status;
    size_t ranks = 0;
    for (const dbp_node_t *node; (node = dbp_run_node(run, ranks)); ranks++)
        dropped += node->nb_dropped;
    printf("%s: ranks %zu, spans %" PRIu64 ", errors %" PRIu64 ", gaps %" PRIu64
           ", dropped events %" PRIu64,
           dbp_run_is_whole(run) ? "whole" : "incomplete or damaged", ranks, spans, errors, gaps,
           dropped);
    if (missed)
        printf(", missed %zu", missed);
    putchar('\n');
    return 0;
}

enum { FLAG_JSON = 'j' };

typedef struct {
    const char *name;
    int (*run)(dbp_run_t *run, bool flag); /* NULL for recover */
    int flag;                              /* the one option of its own */
} command_t;

static const command_t commands[] = {
    {"info", command_info, 'a'},
    {"dump", command_dump, FLAG_JSON},
    {"check", command_check, FLAG_JSON},
    {"recover", NULL, 'o'},
};

static const struct option flags[] = {
    {"all", no_argument, NULL, 'a'},
    {"json", no_argument, NULL, FLAG_JSON},
    {"output", required_argument, NULL, 'o'},
    PP_COMMON_FLAGS,
    PP_SELECTION_FLAGS,
    {0},
};

typedef struct {
    pp_selection_t selection;
    bool is_given[sizeof flags / sizeof *flags];
    const char *output;
} request_t;

static int read_flags(request_t *request, int argc, char **argv)
{
    for (int code; (code = getopt_long(argc, argv, "ao:h", flags, NULL)) != -1;) {
        if (code == 'o')
            request->output = optarg;
        else if (code != 'a' && code != FLAG_JSON &&
                 !pp_selection_take(&request->selection, code, optarg))
            return pp_common_flag("dbpreader", code);
        for (size_t i = 0; flags[i].name; i++)
            request->is_given[i] |= flags[i].val == code;
    }
    return PP_GO_ON;
}

static int run_command(request_t *request, const command_t *command, int count, char **paths)
{
    bool has_flag = false;
    for (size_t i = 0; flags[i].name; i++) {
        bool is_own = flags[i].val == command->flag;
        has_flag |= request->is_given[i] && is_own;
        if (request->is_given[i] && !is_own && (flags[i].val < PP_FLAG_FROM || !command->run))
            return pp_usage_error("dbpreader", "%s does not take --%s", command->name,
                                  flags[i].name);
    }
    if (!command->run)
        return command_recover(count, paths, request->output);
    int code = pp_selection_open(&request->selection, count, paths);
    if (code != PP_EXIT_DONE)
        return code;
    if (command->run(request->selection.run, has_flag) < 0)
        return PP_EXIT_FAILED;
    return pp_exit_code(request->selection.run);
}

static int dispatch(request_t *request, int count, char **words)
{
    if (count == 0)
        return pp_usage_error("dbpreader", "give a command: info, dump, check or recover");
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(words[0], commands[i].name) == 0)
            return run_command(request, &commands[i], count - 1, words + 1);
    return pp_usage_error("dbpreader", "'%s' is not a command; give info, dump, check or recover",
                          words[0]);
}

int main(int argc, char **argv)
{
    request_t request = {0};
    pp_selection_init(&request.selection);
    int code = read_flags(&request, argc, argv);
    if (code == PP_GO_ON)
        code = dispatch(&request, argc - optind, argv + optind);
    pp_selection_free(&request.selection);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        pp_complain("cannot write the output: %s", strerror(errno));
        return PP_EXIT_FAILED;
    }
    return code;
}
