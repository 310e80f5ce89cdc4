/* Prints the traits that the reader gives each type of a trace, and then the type's name. */
#include <parsec_prof/reader.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    dbp_options_t options = {.size = sizeof options};
    dbp_inputs_t *inputs;
    dbp_run_t *run;
    if (dbp_inputs_find((size_t)argc - 1, (const char *const *)argv + 1, &options, &inputs) != 0)
        return 1;
    int status = dbp_run_open(inputs, DBP_ONLY_RUN, &run);
    for (size_t i = 0; status == 0 && i < dbp_run_nb_types(run); i++)
        printf("%u %s\n", dbp_run_type(run, i)->traits, dbp_run_type(run, i)->name);
    if (status == 0)
        dbp_run_close(run);
    dbp_inputs_free(inputs);
    return status != 0;
}
