/* Prints the rows of the spans on a run's two paths, a line for each, as the timeline gets them. */
#include "tools/analysis/analysis.h"
#include "tools/cli/selection.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    pp_selection_t selection;
    pp_selection_init(&selection);
    analysis_t *analysis = NULL;
    if (pp_selection_open(&selection, argc - 1, argv + 1) == 0)
        analysis =
            analysis_read(selection.run, &(analysis_options_t){PP_ANALYSIS_OPTIONS(&selection)});
    for (int path = ANALYSIS_CRITICAL_PATH; analysis && path <= ANALYSIS_REAL_PATH; path++) {
        size_t count;
        const int64_t *rows = analysis_path_rows(analysis, path, &count);
        for (size_t i = 0; i < count; i++)
            printf("%" PRId64 " ", rows[i]);
        putchar('\n');
    }
    int status = !analysis;
    analysis_free(analysis);
    pp_selection_free(&selection);
    return status;
}
