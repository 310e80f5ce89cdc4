/* Keeps fork() working in the signal handlers of a program that has one thread.
 *
 * Once the recorder has started a thread, glibc's malloc() takes locks and fork() waits for them,
 * which never ends in a handler that has interrupted malloc(). LLVM's OpenMP runtime likewise waits
 * for the lock under which it starts, and we lengthen that start. In these two cases we fork
 * without the locks, as the program would have alone, and run the fork handlers ourselves. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <parsec_prof/base.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

/* Most of the allocator's functions have no symbol, but all lie this close to malloc(). */
enum { ALLOCATOR_REACH = 32 << 10 };
enum { MAX_HANDLERS = 256, MAX_FRAMES = 64 };

extern pid_t _Fork(void) __attribute__((weak)); /* glibc 2.34 and later */
extern int __cxa_atexit(void (*function)(void *), void *argument, void *object);

typedef void handler_t(void);

/* What was passed to pthread_atfork(). */
typedef struct {
    handler_t *prepare, *parent, *child;
} handlers_t;

static handlers_t registered[MAX_HANDLERS];
static unsigned nb_registered; /* it goes on counting when the array is full */

static pid_t (*next_fork)(void);
static int (*next_register)(handler_t *, handler_t *, handler_t *, void *);
static const void *libc_malloc;
static char *libc_has_one_thread; /* NULL if glibc has no _Fork() */

/* It is done early, as the callers may be signal handlers, or allocators that are starting. */
__attribute__((constructor)) static void find_originals(void)
{
    if (!next_fork) {
        next_register = dlsym(RTLD_NEXT, "__register_atfork");
        libc_malloc = dlsym(RTLD_NEXT, "__libc_malloc");
        libc_has_one_thread = _Fork ? dlsym(RTLD_NEXT, "__libc_single_threaded") : NULL;
        next_fork = dlsym(RTLD_NEXT, "fork");
    }
}

static void forget(void *handlers)
{
    *(handlers_t *)handlers = (handlers_t){0};
}

/* What pthread_atfork() calls. The handlers last until their object is unloaded. */
PARSEC_PROF_API int __register_atfork(handler_t *prepare, handler_t *parent, handler_t *child,
                                      void *object);
int __register_atfork(handler_t *prepare, handler_t *parent, handler_t *child, void *object)
{
    find_originals();
    int error = next_register(prepare, parent, child, object);
    unsigned index = error ? MAX_HANDLERS : __sync_fetch_and_add(&nb_registered, 1);
    if (index < MAX_HANDLERS) {
        registered[index] = (handlers_t){prepare, parent, child};
        if (object)
            __cxa_atexit(forget, &registered[index], object);
    }
    return error;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_our_thread(int tasks, const char *id)
{
    char path[32], name[16] = "";
    if (strlen(id) + sizeof "/comm" > sizeof path)
        return false;
    stpcpy(stpcpy(path, id), "/comm");
    int fd = openat(tasks, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT; /* it has ended */
    bool is_ours = read(fd, name, sizeof name - 1) > 0 && starts_with(name, "parsec_prof");
    close(fd);
    return is_ours;
}

/* It allocates nothing, as opendir() would. */
static bool program_has_one_thread(void)
{
    int tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (tasks < 0)
        return false;
    unsigned count = 0;
    _Alignas(struct dirent64) char entries[sizeof(struct dirent64)];
    for (long size;
         count < 2 && (size = syscall(SYS_getdents64, tasks, entries, sizeof entries)) > 0;)
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            count += entry->d_name[0] != '.' && !is_our_thread(tasks, entry->d_name);
            at += entry->d_reclen;
        }
    close(tasks);
    return count == 1;
}

/* The name of the file that holds this code, or an empty one. */
static const char *file_of(const void *address)
{
    Dl_info object;
    return address && dladdr(address, &object) ? basename(object.dli_fname) : "";
}

static bool is_openmp_runtime(const char *file)
{
    return starts_with(file, "libomp") || starts_with(file, "libiomp") ||
           starts_with(file, "libgomp");
}

typedef struct {
    unsigned nb_frames;
    bool is_past_signal;
    bool may_hold_lock; /* the code that the signal has interrupted */
} search_t;

/* Looks through the frames of the C library and of our own libraries, to the first of another. */
static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *context, void *data)
{
    search_t *search = data;
    int is_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    search->is_past_signal |= is_interrupted;
    if (!search->is_past_signal)
        return ++search->nb_frames < MAX_FRAMES ? _URC_NO_REASON : _URC_NORMAL_STOP;
    const char *file = file_of((const void *)address);
    bool is_in_libc = starts_with(file, "libc.");
    search->may_hold_lock |=
        is_openmp_runtime(file) ||
        (is_in_libc && labs((long)(address - (uintptr_t)libc_malloc)) < ALLOCATOR_REACH);
    bool goes_on = is_in_libc || starts_with(file, "ld-") || starts_with(file, "linux-") ||
                   starts_with(file, "libparsec_prof");
    return goes_on ? _URC_NO_REASON : _URC_NORMAL_STOP;
}

/* The runtime's handlers are left out: it has no other thread, and goes on from where it was. */
static void call(handler_t *handler)
{
    if (handler && !is_openmp_runtime(file_of((const void *)handler)))
        handler();
}

static pid_t fork_without_locks(void)
{
    unsigned count = nb_registered;
    for (unsigned i = count; i--;)
        call(registered[i].prepare);
    pid_t pid = _Fork();
    int error = errno;
    if (pid == 0) /* so that the child's malloc() takes no lock either */
        *libc_has_one_thread = true;
    for (unsigned i = 0; i < count; i++)
        call(pid ? registered[i].parent : registered[i].child);
    errno = error;
    return pid;
}

PARSEC_PROF_API pid_t fork(void)
{
    find_originals();
    if (!libc_has_one_thread || *libc_has_one_thread || nb_registered > MAX_HANDLERS)
        return next_fork();
    int error = errno;
    search_t search = {0};
    _Unwind_Backtrace(look_at_frame, &search);
    bool must_avoid_locks = search.may_hold_lock && program_has_one_thread();
    errno = error;
    return must_avoid_locks ? fork_without_locks() : next_fork();
}
