/* Prints the configuration that a trace would start with, as one line of JSON. */
#include "parsec_prof/config/config.h"

#include <parsec_prof.h>
#include <stdio.h>

int main(void)
{
    pp_config_t config;
    pp_config_read(&config);
    printf("{\"filename\": \"%s\", \"label\": \"%s\", \"keep\": %u, \"drop\": %d, \"rank\": %d, "
           "\"nb_ranks\": %d, \"run_id\": \"%s\", \"ring_size\": %llu, \"defaults\": {",
           config.filename, config.label, config.keep, config.drop, config.rank, config.nb_ranks,
           config.run_id, (unsigned long long)config.ring_size);
    const parsec_prof_param_t *param;
    for (size_t i = 0; (param = parsec_prof_param_describe(i)); i++)
        printf("%s\"%s\": \"%s\"", i ? ", " : "", param->name, param->fallback);
    puts("}}");
    return 0;
}
