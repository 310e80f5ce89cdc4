/* A library whose constructor calls PINS while another thread is starting it, and waits to load a
 * module. With IS_PROGRAM, it is the program that brings this about. */
#include <dlfcn.h>
#include <parsec_prof/pins.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { IN_CONSTRUCTOR = 1, IN_START };

#ifdef IS_PROGRAM

__attribute__((visibility("default"))) atomic_int stage;

/* The list of modules begins with an unknown one, whose warning comes from within the start. */
static void on_warning(const char *message, void *context)
{
    (void)context;
    fprintf(stderr, "%s\n", message);
    stage = IN_START;
}

static void *load(void *path)
{
    return dlopen(path, RTLD_NOW);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    void *library;
    parsec_prof_set_warning_handler(on_warning, NULL);
    if (argc < 2 || pthread_create(&thread, NULL, load, argv[1]) != 0)
        return 2;
    while (stage != IN_CONSTRUCTOR)
        usleep(1000);
    parsec_prof_pins_init(0);
    pthread_join(thread, &library);
    parsec_prof_pins_fini();
    printf("after one fini: %d\n", parsec_prof_pins_has_observers());
    parsec_prof_pins_fini();
    printf("after both: %d\n", parsec_prof_pins_has_observers());
    return !library;
}

#else

extern atomic_int stage;

__attribute__((constructor)) static void start(void)
{
    stage = IN_CONSTRUCTOR;
    while (stage != IN_START)
        usleep(1000);
    for (int i = 0; i < 100; i++) {
        PARSEC_PROF_REGION("constructor");
    }
    printf("init: %d\n", parsec_prof_pins_init(0));
}

#endif
