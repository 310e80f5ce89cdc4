/* dump and check: print all items, or those that tell of something missing. */
#include "tools/dbpreader/cli/commands.h"

#include <inttypes.h>
#include <stdio.h>

int command_dump(dbp_run_t *run, bool as_json)
{
    const dbp_item_t *item;
    int status = 0;
    print_axis(run, as_json);
    print_missed(run, as_json);
    while (!ferror_unlocked(stdout) && (status = dbp_run_next(run, &item)) > 0)
        print_item(run, item, as_json);
    return status < 0 ? status : 0;
}

int command_check(dbp_run_t *run, bool as_json)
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
