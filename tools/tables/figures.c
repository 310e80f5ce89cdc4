/* Picks a program's own figures out of its run's information. */
#include "base/containers/names.h"
#include "tools/tables/report.h"

#include <errno.h>
#include <math.h>

static value_t number_in(const char *text)
{
    char *end;
    errno = 0;
    long long integer = strtoll(text, &end, 10);
    if (end > text && !*end && !errno)
        return int_value(integer);
    double real = strtod(text, &end);
    bool is_number = end > text && !*end && isfinite(real) && !strpbrk(text, "xX");
    return VALUE_IF(is_number, real);
}

static int compare_figures(const void *first, const void *second)
{
    const figure_t *a = first, *b = second;
    int order = PP_COMPARE(a->importance, b->importance);
    return order ? order : strcmp(a->key, b->key);
}

/* The newest number under a key wins. Without memory, the list is only shorter. */
figures_t figures_collect(const analysis_t *const *runs, size_t nb_runs)
{
    figures_t figures = {0};
    pp_names_t keys = {0};
    for (size_t run = 0; run < nb_runs; run++) {
        const dbp_node_t *node = dbp_run_node(runs[run]->run, 0);
        for (size_t i = 0; node && i < node->nb_information; i++) {
            const dbp_information_t *pair = &node->information[i];
            value_t value = number_in(pair->value);
            int importance = dbp_key_importance(pair->key);
            if (value.kind == VALUE_ABSENT || importance == DBP_KEY_INTERNAL)
                continue;
            figure_t figure = {pair->key, importance, {NO_VALUE, NO_VALUE}, false};
            int64_t index = pp_array_reserve(&figures, figures.count + 1)
                                ? pp_names_add(&keys, pair->key, strlen(pair->key))
                                : -1;
            if (index == (int64_t)figures.count)
                figures.items[figures.count++] = figure;
            if (index < 0)
                continue;
            figure_t *kept = &figures.items[index];
            kept->has_changed |= kept->values[run].kind != VALUE_ABSENT &&
                                 value_compare(&kept->values[run], &value) != 0;
            kept->values[run] = value;
        }
    }
    pp_names_free(&keys);
    pp_array_sort(&figures, compare_figures);
    return figures;
}
