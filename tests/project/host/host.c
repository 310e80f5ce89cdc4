/* Records seven spans, and prints how many it reads back. It compiles as C and as C++. */
#include <dbpreader.h>
#include <parsec_prof.h>
#include <parsec_prof/pins.h>
#include <parsec_prof/reader.h>
#include <stdio.h>

int main(void)
{
    parsec_prof_param_set_default("profile_filename", "host");
    int failed = parsec_prof_init();
    int type = parsec_prof_type("work", PARSEC_PROF_ROLE_TASK, NULL);
    for (uint64_t id = 0; id < 7; id++)
        parsec_prof_end(NULL, parsec_prof_begin(NULL, type, 0, id, NULL), NULL);
    failed |= parsec_prof_fini();

    const char *path = "host-0.prof";
    dbp_inputs_t *inputs;
    dbp_run_t *run;
    if (failed || dbp_inputs_find(1, &path, NULL, &inputs) < 0 || dbp_run_open(inputs, 0, &run) < 0)
        return 1;
    int nb_spans = 0;
    for (const dbp_item_t *item; dbp_run_next(run, &item) > 0;)
        nb_spans += item->kind == DBP_ITEM_SPAN;
    printf("%d spans\n", nb_spans);
    dbp_run_close(run);
    dbp_inputs_free(inputs);
    return 0;
}
