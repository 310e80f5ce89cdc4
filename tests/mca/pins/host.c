/* A host that does what its arguments say, one command in each. A task is CLASS ID.
 *
 *   init FLAGS, fini     print their result        worker N      begin it as worker N
 *   begin TASK, end, ... the task hooks            steal TASK N  set stolen_from
 *   needs TASK TASK [R]  the second first, rank R  spawn TASK TASK
 *   own_begin TASK, own_end TASK                   record the span here, and let modules observe
 *   open N, close N      a phase                   pool N, unpool N
 *   spin MICROSECONDS    of processor time         touch PAGES   new ones
 *   thread ... join      on a new thread           fork ... wait in a child, which then exits
 *   nap COUNT            sleep that often          core N        move to it
 *   reopen N             close all descriptors above 2, and open a file N times
 *   check N              abort unless those are still open, and nothing was read from them
 *   pause, resume_all, exit, prompt (prints a line, and reads one)
 */
#include <fcntl.h>
#include <parsec_prof/pins.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
    parsec_prof_task_t task;
    struct {
        int16_t minus;
        uint8_t small;
        double half;
        char word[4];
    } parameters;
} entry_t;

static char **run_commands(char **commands);

static parsec_prof_task_t *find_task(const char *class_name, const char *id_text)
{
    static entry_t entries[4096];
    static size_t count;
    int key = parsec_prof_task_class(class_name,
                                     "minus{int16_t};small{uint8_t};half{double};word{char[4]}");
    uint64_t id = strtoull(id_text, NULL, 10);
    for (size_t i = 0; i < count; i++)
        if (entries[i].task.identity.type == key && entries[i].task.identity.id == id)
            return &entries[i].task;
    if (count == COUNT(entries))
        abort();
    entry_t *entry = &entries[count++];
    *entry = (entry_t){parsec_prof_task_make(key, 7, id, &entry->parameters),
                       {(int16_t)-id, 200, (double)id / 2, {'f', 'u', 'l', 'l'}}};
    return &entry->task;
}

static void spin(long microseconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
           microseconds);
}

static void touch(long pages)
{
    size_t page = sysconf(_SC_PAGESIZE), size = pages * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    munmap(memory, size);
}

static void move_to(int core)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(core, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        abort();
}

static void reopen(int count)
{
    closefrom(STDERR_FILENO + 1);
    for (int i = 0; i < count; i++)
        if (open("/proc/self/exe", O_RDONLY) < 0)
            abort();
}

static void check_untouched(int count)
{
    for (int i = 1; i <= count; i++)
        if (lseek(STDERR_FILENO + i, 0, SEEK_CUR) != 0)
            abort();
}

static void record_own(unsigned hook, const parsec_prof_task_t *task)
{
    static parsec_prof_stream_t *stream;
    if (!stream)
        stream = parsec_prof_stream_open("own", PARSEC_PROF_STREAM_WORKER, 0);
    if (hook == PARSEC_PROF_HOOK_EXEC_BEGIN)
        parsec_prof_pins_observe(hook, task, stream);
    parsec_prof_emit(stream, task->identity.type, task->identity.taskpool, task->identity.id, NULL,
                     hook);
    if (hook == PARSEC_PROF_HOOK_EXEC_END)
        parsec_prof_pins_observe(hook, task, stream);
}

#define IS(name) (strcmp(words[0], name) == 0)

static void task_command(char words[6][64])
{
    static const char *const hooks[] = {"begin", "end", "resume", "suspend", "created", "ready"};
    parsec_prof_task_t *task = find_task(words[1], words[2]);
    for (unsigned hook = 0; hook < COUNT(hooks); hook++)
        if (IS(hooks[hook])) {
            parsec_prof_task_hook(hook, task);
            return;
        }
    if (IS("steal"))
        task->stolen_from = atoi(words[3]);
    else if (IS("needs"))
        parsec_prof_task_dependency_across(find_task(words[3], words[4])->identity,
                                           *words[5] ? atoi(words[5]) : PARSEC_PROF_THIS_RANK,
                                           task->identity, PARSEC_PROF_THIS_RANK,
                                           *words[5] ? 64 : 0);
    else if (IS("spawn"))
        parsec_prof_task_spawn(task->identity, find_task(words[3], words[4])->identity);
    else if (IS("own_begin") || IS("own_end"))
        record_own(IS("own_end"), task);
    else
        abort();
}

static void plain_command(char words[6][64])
{
    int number = atoi(words[1]);
    if (IS("init"))
        printf("init %d\n", parsec_prof_pins_init(number));
    else if (IS("fini"))
        printf("fini %d\n", parsec_prof_pins_fini());
    else if (IS("worker"))
        parsec_prof_worker_begin(number, words[1]);
    else if (IS("open"))
        parsec_prof_phase_begin(number, NULL);
    else if (IS("close"))
        parsec_prof_phase_end(number, NULL);
    else if (IS("pool"))
        parsec_prof_taskpool_begin(number, "the pool");
    else if (IS("unpool"))
        parsec_prof_taskpool_end(number);
    else if (IS("spin"))
        spin(number);
    else if (IS("touch"))
        touch(number);
    else if (IS("nap"))
        while (number-- > 0)
            usleep(200);
    else if (IS("core"))
        move_to(number);
    else if (IS("reopen"))
        reopen(number);
    else if (IS("check"))
        check_untouched(number);
    else if (IS("pause"))
        parsec_prof_pause();
    else if (IS("resume_all"))
        parsec_prof_resume();
    else if (IS("exit"))
        exit(0);
    else if (!IS("prompt") || puts("waiting") < 0 || fflush(stdout) != 0 || getchar() == EOF)
        abort();
}

static void *thread_main(void *commands)
{
    return run_commands(commands);
}

/* These two return the command that closes their block. */
static char **run_on_thread(char **commands)
{
    pthread_t thread;
    void *end;
    if (pthread_create(&thread, NULL, thread_main, commands) || pthread_join(thread, &end))
        abort();
    return end;
}

static char **run_in_child(char **commands)
{
    fflush(stdout);
    int status;
    if (fork() == 0) {
        run_commands(commands);
        exit(0);
    }
    if (wait(&status) < 0 || status != 0)
        abort();
    while (strcmp(*commands, "wait") != 0)
        commands++;
    return commands;
}

static char **run_commands(char **commands)
{
    for (; *commands; commands++) {
        char words[6][64] = {""};
        int count = sscanf(*commands, "%63s %63s %63s %63s %63s %63s", words[0], words[1], words[2],
                           words[3], words[4], words[5]);
        if (IS("join") || IS("wait"))
            break;
        if (IS("thread"))
            commands = run_on_thread(commands + 1);
        else if (IS("fork"))
            commands = run_in_child(commands + 1);
        else if (count > 2)
            task_command(words);
        else
            plain_command(words);
    }
    return commands;
}

int main(int argc, char **argv)
{
    parsec_prof_param_take_args(&argc, argv);
    run_commands(argv + 1);
    return 0;
}
