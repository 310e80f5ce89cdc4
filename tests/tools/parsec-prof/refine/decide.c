/* Makes refine's decisions without its measurements.
 *     refine_decide drop TRACES BUDGET BASELINE_NS TRACED_NS    prints the names that it drops
 *     refine_decide filter|flag TRACES NAME...                  prints that for these names */
#include "tools/parsec-prof/refine/choice.h"
#include "tools/parsec-prof/refine/exclusions.h"

static void print_names(const pp_names_t *names)
{
    for (size_t i = 0; i < names->list.count; i++)
        puts(names->list.items[i].text);
}

static bool drop(calls_t *calls, char **numbers, pp_names_t *dropped)
{
    timing_t timing = {.baseline = strtod(numbers[1], NULL), .traced = strtod(numbers[2], NULL)};
    const callee_t *spared;
    calls->clock_ns = 10;
    if (!choose_drops(calls, &timing, strtod(numbers[0], NULL), dropped, &spared))
        return false;
    print_names(dropped);
    if (spared)
        printf("spared %s\n", spared->name);
    return true;
}

static bool print_flag(const calls_t *calls, const pp_names_t *dropped)
{
    flag_t flag;
    bool worked = flag_make(&flag, dropped, calls, &calls->modules);
    print_names(&flag.words);
    pp_names_free(&flag.words);
    return worked;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    calls_t calls;
    pp_names_t dropped = {0};
    bool worked = calls_read(&calls, argv[2]), is_drop = strcmp(argv[1], "drop") == 0;
    for (int i = 3; worked && !is_drop && i < argc; i++)
        worked = pp_names_keep(&dropped, argv[i]);
    if (is_drop)
        worked = worked && argc == 6 && drop(&calls, argv + 3, &dropped);
    else if (strcmp(argv[1], "flag") == 0)
        worked = worked && print_flag(&calls, &dropped);
    else
        filter_print(&dropped, stdout);
    pp_names_free(&dropped);
    calls_free(&calls);
    return !worked;
}
