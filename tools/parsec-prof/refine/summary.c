/* The table of iterations, for the screen and as CSV, and the conclusion. */
#include "base/text/safe_text.h"
#include "tools/cli/words.h"
#include "tools/parsec-prof/refine/experiment.h"

#include <inttypes.h>

void summary_print_csv(const experiment_t *experiment, FILE *out)
{
    fputs("iteration,baseline_ns,traced_ns,overhead,noise,budget,holds,calls,kept,dropped\n", out);
    for (size_t i = 0; i < experiment->iterations.count; i++) {
        const iteration_t *iteration = &experiment->iterations.items[i];
        const timing_t *timing = &iteration->timing;
        fprintf(out, "%zu,%.0f,%.0f,%.6f,%s,%g,%d,%" PRIu64 ",%zu,%zu\n", i + 1, timing->baseline,
                timing->traced, timing->overhead,
                timing->noise < 0 ? "" : word("%.6f", timing->noise).text,
                experiment->options.budget, experiment_holds(experiment, iteration),
                iteration->calls, iteration->nb_kept, iteration->nb_dropped);
    }
}

void summary_print_flag(const experiment_t *experiment, FILE *out)
{
    const pp_names_t *words = &experiment->flag.words;
    for (size_t i = 0; i < words->list.count; i++)
        fprintf(out, "%s%s", i ? "," : FLAG_OPTION, words->list.items[i].text);
    if (words->list.count)
        fputc('\n', out);
}

static word_t percent(double share)
{
    return word("%.1f%%", 100 * share);
}

void summary_print_iteration(const experiment_t *experiment)
{
    static const char format[] = "%9s %10s %10s %10s %8s %15s %8s %8s\n";
    size_t count = experiment->iterations.count;
    const iteration_t *last = &experiment->iterations.items[count - 1];
    if (count == 1)
        printf(format, "iteration", "baseline", "traced", "overhead", "noise", "calls", "kept",
               "dropped");
    printf(format, word_count(count).text, TIME(last->timing.baseline), TIME(last->timing.traced),
           percent(last->timing.overhead).text,
           last->timing.noise < 0 ? "?" : percent(last->timing.noise).text,
           word_count(last->calls).text, word_count(last->nb_kept).text,
           word_count(last->nb_dropped).text);
    fflush(stdout);
}

static void add_verdict(prose_t *prose, const experiment_t *experiment, const iteration_t *last)
{
    bool holds = experiment_holds(experiment, last);
    prose_add(prose, "The budget of %g%% %s: the overhead is %s with %s dropped. ",
              100 * experiment->options.budget, holds ? "holds" : "does not hold",
              percent(last->timing.overhead).text, COUNTED(last->nb_dropped, "region"));
    if (holds)
        return;
    if (!experiment->is_stuck)
        prose_add(prose, "More --iterations may reach it. ");
    else if (experiment->spared)
        prose_add(prose, "%s is short and has %s, but is kept as it leads to a hot spot. ",
                  NAME(experiment->spared->name), COUNTED(experiment->spared->calls, "call"));
    else
        prose_add(prose, "Dropping more would not help: the rest is start-up, other events, or "
                         "the instrumentation itself, which only recompiling removes. ");
}

static void add_noise(prose_t *prose, const experiment_t *experiment, const iteration_t *last)
{
    if (last->timing.noise < 0)
        prose_add(prose, "The noise is unknown with one repetition.");
    else if (last->timing.noise > experiment->options.budget)
        prose_add(prose,
                  "The noise (%s) is larger than the budget, so the result is uncertain: use more "
                  "--repetitions, a longer run or a quieter machine.",
                  percent(last->timing.noise).text);
}

static void print_flag(const experiment_t *experiment)
{
    enum { MAX_SHOWN_WORDS = 20 };
    const flag_t *flag = &experiment->flag;
    prose_t prose = {0};
    if (flag->words.list.count && flag->words.list.count <= MAX_SHOWN_WORDS) {
        for (size_t i = 0; i < flag->words.list.count; i++)
            printf("%s%s", i ? "," : "           " FLAG_OPTION "'",
                   PP_SAFE(flag->words.list.items[i].text));
        puts("'");
    }
    if (flag->unread)
        prose_add(&prose, "The flag is empty, as the symbols of %s cannot be read.",
                  NAME(flag->unread));
    else if (flag->nb_unsafe)
        prose_add(&prose,
                  "The flag omits %s, such as %s: GCC matches parts of names, and could exclude "
                  "functions that are kept. Use the filter with it.",
                  COUNTED(flag->nb_unsafe, "dropped function"), NAME(flag->example));
    if (prose.length)
        prose_print(&prose, stdout);
}

void summary_print_end(const experiment_t *experiment)
{
    size_t count = experiment->iterations.count;
    prose_t prose = {0};
    add_verdict(&prose, experiment, &experiment->iterations.items[count - 1]);
    add_noise(&prose, experiment, &experiment->iterations.items[count - 1]);
    putchar('\n');
    prose_print(&prose, stdout);
    const char *folder = PP_SAFE(experiment->folder.name);
    putchar('\n');
    if (*experiment->folder.earlier.text)
        printf("Earlier:   moved to %s\n", PP_SAFE(experiment->folder.earlier.text));
    printf("Times:     %s/" FOLDER_CSV "\n", folder);
    printf("Trace:     parsec-prof report %s/iteration-%zu/traces\n", folder, count);
    printf("Filter:    --mca profile_filter_file %s/" FOLDER_FILTER "\n", folder);
    printf("GCC flag:  @%s/" FOLDER_FLAGS "\n", folder);
    print_flag(experiment);
}
