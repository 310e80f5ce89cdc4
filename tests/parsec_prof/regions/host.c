/* A host that does what its arguments say, one command in each, and makes no set-up call unless
 * told to. Words are separated by spaces, and "~" in a name stands for one. */
#include <parsec_prof/pins.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_WORDS = 5, MAX_THREADS = 8, MAX_TASKS = 16 };

typedef struct {
    const char *word[MAX_WORDS];
} command_t;

static struct thread {
    pthread_t handle;
    sem_t go, done;
    const command_t *command; /* NULL ends the thread */
    int is_running;
} threads[MAX_THREADS];

static parsec_prof_task_t tasks[MAX_TASKS];
static parsec_prof_span_t spans[MAX_TASKS];

static long number(const command_t *command, int at)
{
    return strtol(command->word[at], NULL, 10);
}

static void spin(long nanoseconds)
{
    for (uint64_t end = parsec_prof_now() + nanoseconds; nanoseconds && parsec_prof_now() < end;) {
    }
}

/* Functions that a sampler can tell apart. Each takes this many milliseconds of CPU time. */
#define BURNER(name, seed)                                                                         \
    __attribute__((noinline)) static void name(const command_t *command)                           \
    {                                                                                              \
        volatile unsigned sink = (seed);                                                           \
        for (clock_t end = clock() + number(command, 1) * (CLOCKS_PER_SEC / 1000); clock() < end;) \
            for (int i = 0; i < 100000; i++)                                                       \
                sink = sink * (seed) + 1;                                                          \
    }
BURNER(burn_a, 3)
BURNER(burn_b, 5)
BURNER(burn_c, 7)

/* task CLASS ID HOOK. A task that begins or resumes is built anew, as a host may. */
static void task(const command_t *command)
{
    static const char *const hooks[] = {"begin", "end", "resume", "suspend", "created", "ready"};
    parsec_prof_task_t *subject = &tasks[number(command, 2)];
    unsigned hook = 0;
    while (strcmp(hooks[hook], command->word[3]) != 0)
        hook++;
    if (hook != PARSEC_PROF_HOOK_EXEC_END && hook != PARSEC_PROF_HOOK_SUSPEND)
        *subject = parsec_prof_task_make(parsec_prof_task_class(command->word[1], NULL), 0,
                                         number(command, 2), NULL);
    parsec_prof_task_hook(hook, subject);
}

/* open NAME ID ROLE, and close ID: a span by the calls of record.h. */
static void open_span(const command_t *command)
{
    int type = parsec_prof_type(command->word[1], number(command, 3), NULL);
    spans[number(command, 2)] = parsec_prof_begin(NULL, type, 0, number(command, 2), NULL);
}

static void pass_scope(void)
{
    PARSEC_PROF_REGION("tiny");
}

/* loop KIND NAME COUNT NANOSECONDS. A "typo" is a region whose end is misspelt, and a "scope" is
 * always named "tiny". */
static void loop(const command_t *command)
{
    const char *kind = command->word[1], *name = command->word[2];
    if (strcmp(kind, "scope") == 0) {
        for (long count = number(command, 3); count > 0; count--)
            pass_scope();
        return;
    }
    parsec_prof_type_spec_t spec = {.size = sizeof spec, .name = name};
    spec.flags = strcmp(kind, "tokenless") == 0 ? PARSEC_PROF_TYPE_PARSEC : 0;
    int is_region = strcmp(kind, "region") == 0 || strcmp(kind, "typo") == 0;
    int is_task = strcmp(kind, "task") == 0, is_mark = strcmp(kind, "mark") == 0;
    int type = is_region ? 0
               : is_task ? parsec_prof_task_class(name, NULL)
                         : parsec_prof_type_define(&spec);
    for (long id = 0, count = number(command, 3), time = number(command, 4); id < count; id++) {
        parsec_prof_task_t subject = parsec_prof_task_make(type, 0, id, NULL);
        if (is_region) {
            parsec_prof_region_begin(name);
            spin(time);
            parsec_prof_region_end(kind[0] == 't' ? "typo" : name);
        } else if (is_task) {
            parsec_prof_task_ready(&subject);
            parsec_prof_task_begin(&subject);
            spin(time);
            parsec_prof_task_end(&subject);
        } else if (is_mark) {
            parsec_prof_mark(NULL, type, 0, id, NULL);
        } else if (parsec_prof_emit(NULL, type, 0, id, NULL, PARSEC_PROF_BEGIN) == 0 ||
                   spec.flags) {
            parsec_prof_emit(NULL, type, 0, id, NULL, PARSEC_PROF_END);
        }
    }
}

static void *race_on_thread(void *command)
{
    loop(command);
    return NULL;
}

/* As loop, on four threads at once. */
static void race(const command_t *command)
{
    pthread_t racers[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&racers[i], NULL, race_on_thread, (void *)command);
    for (int i = 0; i < 4; i++)
        pthread_join(racers[i], NULL);
}

static void define(const command_t *command)
{
    parsec_prof_region_define(&(parsec_prof_region_spec_t){
        sizeof(parsec_prof_region_spec_t), command->word[1], command->word[2], command->word[3]});
}

/* The child passes through a region, and exits. */
static void fork_child(const command_t *command)
{
    if (fork() == 0) {
        parsec_prof_region_begin(command->word[1]);
        parsec_prof_region_end(command->word[1]);
        exit(0);
    }
    wait(NULL);
}

/* The child goes on with the script, and the parent only waits for it. */
static void become_child(const command_t *command)
{
    (void)command;
    if (fork() == 0)
        return;
    wait(NULL);
    exit(0);
}

#define COMMAND(name, call)                                                                        \
    static void name(const command_t *c)                                                           \
    {                                                                                              \
        (void)c;                                                                                   \
        call;                                                                                      \
    }
COMMAND(begin, parsec_prof_region_begin(c->word[1]))
COMMAND(end, parsec_prof_region_end(c->word[1]))
COMMAND(close_span, parsec_prof_end(NULL, spans[number(c, 1)], NULL))
COMMAND(init, parsec_prof_pins_init(0))
COMMAND(fini, parsec_prof_pins_fini())
COMMAND(set, parsec_prof_param_set(c->word[1], c->word[2]))
COMMAND(pause_all, parsec_prof_pause())
COMMAND(resume_all, parsec_prof_resume())
COMMAND(flush, parsec_prof_flush())
COMMAND(die, raise(SIGKILL))
COMMAND(spin_us, spin(1000 * number(c, 1)))
COMMAND(say, fprintf(stderr, "tool: %s\n", c->word[1]))

static void execute(const command_t *command)
{
    static const struct {
        const char *name;
        void (*run)(const command_t *);
    } table[] = {
        {"begin", begin},      {"end", end},           {"task", task},     {"open", open_span},
        {"close", close_span}, {"loop", loop},         {"race", race},     {"define", define},
        {"fork", fork_child},  {"init", init},         {"fini", fini},     {"set", set},
        {"pause", pause_all},  {"resume", resume_all}, {"flush", flush},   {"kill", die},
        {"spin", spin_us},     {"say", say},           {"burn_a", burn_a}, {"burn_b", burn_b},
        {"burn_c", burn_c},    {"child", become_child}};
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if (strcmp(table[i].name, command->word[0]) == 0) {
            table[i].run(command);
            return;
        }
    fprintf(stderr, "unknown command %s\n", command->word[0]);
    exit(2);
}

static void *serve(void *argument)
{
    struct thread *thread = argument;
    while (sem_wait(&thread->go) == 0 && thread->command) {
        execute(thread->command);
        sem_post(&thread->done);
    }
    return NULL;
}

/* Waits until the thread has done it. */
static void execute_on(struct thread *thread, const command_t *command)
{
    if (!thread->is_running) {
        sem_init(&thread->go, 0, 0);
        sem_init(&thread->done, 0, 0);
        pthread_create(&thread->handle, NULL, serve, thread);
    }
    thread->is_running = strcmp(command->word[0], "quit") != 0;
    thread->command = thread->is_running ? command : NULL;
    sem_post(&thread->go);
    if (thread->is_running)
        sem_wait(&thread->done);
    else
        pthread_join(thread->handle, NULL);
}

/* A command that starts with "N:" is for thread N. */
int main(int argc, char **argv)
{
    for (int i = 1; i < argc && argv[i][0] != '-'; i++) {
        char *text = strdup(argv[i]);
        int is_elsewhere = text[0] && text[1] == ':';
        command_t command = {{"", "", "", "", ""}};
        char *rest = is_elsewhere ? text + 2 : text, *word;
        for (int n = 0; n < MAX_WORDS && (word = strsep(&rest, " ")); n++) {
            command.word[n] = word;
            while ((word = strchr(word, '~')))
                *word = ' ';
        }
        if (is_elsewhere)
            execute_on(&threads[(text[0] - '0') % MAX_THREADS], &command);
        else
            execute(&command);
        free(text);
    }
    return 0;
}
