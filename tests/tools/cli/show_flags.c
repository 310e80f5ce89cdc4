/* Preloaded, it prints the flags that a program accepts, each with whether it takes a value. */
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((visibility("default"))) int getopt_long(int argc, char *const *argv,
                                                       const char *shortopts,
                                                       const struct option *longopts, int *longind)
{
    (void)argc;
    (void)argv;
    (void)longind;
    for (; *shortopts; shortopts++)
        if (*shortopts != '+' && *shortopts != ':')
            printf("-%c %d\n", *shortopts, shortopts[1] == ':');
    for (; longopts->name; longopts++)
        printf("--%s %d\n", longopts->name, longopts->has_arg);
    fflush(stdout);
    _exit(0);
}
