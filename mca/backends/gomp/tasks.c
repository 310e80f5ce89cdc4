/* Explicit tasks. The runtime keeps a copy of each task's data, and runs a function on it. We put a
 * header before the data, and have it run a function of ours, which finds the task in the header.
 */
#include "mca/backends/gomp/gomp.h"
#include "mca/backends/openmp/constructs.h"
#include "parsec_prof/host/message.h"

#include <alloca.h>

enum {
    FLAG_DEPEND = 1 << 3,
    FLAG_UP = 1 << 8,
    FLAG_GRAINSIZE = 1 << 9,
    FLAG_NOGROUP = 1 << 11,
    FLAG_REDUCTION = 1 << 12,
    FLAG_DETACH = 1 << 13,
    FLAG_STRICT = 1 << 14
};

enum { MOST_ON_STACK = 512 };

typedef struct {
    /* The runtime takes this for the start of the data. It writes a detached task's event or a
     * loop's two bounds here, and reads a loop's reductions after those. */
    uint64_t head[3];
    body_t *body;
    uint64_t word;      /* for a taskloop, that of its first task */
    uint32_t offset;    /* of the data */
    uint8_t nb_written; /* the bytes of `head` that the runtime writes for the body to read */
    bool is_detached;
    bool is_up; /* a taskloop's direction */
} header_t;

/* The first `nb_longer` tasks of a taskloop have one iteration more than `length`. */
typedef struct {
    header_t task;
    uint64_t start, step, length, nb_longer;
} loop_header_t;

/* What the runtime gets as data if the program has a function to copy them, as for C++ objects. We
 * give it no such function otherwise, since it would then run the tasks that are cancelled. */
typedef struct {
    loop_header_t header;
    size_t header_size;
    void *data;
    copy_t *copy;
} source_t;

/* The arguments that describe a task's data to the runtime. */
typedef struct {
    void *data;
    copy_t *copy;
    long size, alignment;
} block_t;

/* ---- The header ---- */

static void copy_with_header(void *to, void *from)
{
    const source_t *source = from;
    const header_t *header = &source->header.task;
    memcpy(to, &source->header, source->header_size);
    if (header->is_detached)
        memcpy(source->data, header->head, header->nb_written);
    source->copy((char *)to + header->offset, source->data);
}

static inline size_t alignment_with_header(block_t block)
{
    return (size_t)block.alignment > _Alignof(header_t) ? (size_t)block.alignment
                                                        : _Alignof(header_t);
}

static inline size_t offset_of_data(block_t block, size_t header_size)
{
    size_t alignment = alignment_with_header(block);
    return (header_size + alignment - 1) & -alignment;
}

/* How much memory add_header() needs. */
static inline size_t room_for(block_t block, size_t header_size)
{
    if (block.copy)
        return sizeof(source_t);
    return offset_of_data(block, header_size) + (size_t)block.size + alignment_with_header(block) -
           _Alignof(header_t);
}

/* Makes, in `room`, the block that the runtime gets in place of the program's. */
static inline block_t add_header(block_t block, const header_t *header, size_t header_size,
                                 void *room)
{
    size_t alignment = alignment_with_header(block), offset = offset_of_data(block, header_size);
    block_t result = {room, NULL, (long)offset + block.size, (long)alignment};
    if (pp_unlikely(block.copy)) {
        *(source_t *)room =
            (source_t){.header_size = header_size, .data = block.data, .copy = block.copy};
        result.copy = copy_with_header;
    } else {
        result.data = (char *)room + (-(uintptr_t)room & (alignment - 1));
        if (block.data)
            memcpy((char *)result.data + offset, block.data, (size_t)block.size);
    }
    memcpy(result.data, header, header_size);
    ((header_t *)result.data)->offset = (uint32_t)offset;
    return result;
}

/* Room for large data, or NULL. */
__attribute__((cold)) static void *allocate(size_t size)
{
    PP_KEEP_ERRNO;
    ENTER_THREAD_OR_RETURN(NULL);
    void *room = malloc(size);
    if (!room)
        threads_give_up("there was no memory for the data of a task");
    return room;
}

/* ---- Running ---- */

static inline void begin_task(uint64_t word)
{
    if (pp_unlikely(!this_thread))
        gomp_begin_worker();
    ENTER_THREAD;
    frame_t *frame = thread->top;
    if (pp_unlikely(frame->may_wait_for)) {
        frame_await_tasks_since_last_event(frame, frame->wait_type,
                                           site_of_class(frame->may_wait_for));
        frame->may_wait_for = 0;
    }
    task_begin(thread, word);
}

static inline void end_task(uint64_t word)
{
    ENTER_THREAD;
    if (pp_likely(thread->top->key == word))
        task_end(thread);
}

static inline void run(const header_t *header, uint64_t word)
{
    void *data = (char *)header + header->offset;
    if (header->nb_written)
        memcpy(data, header->head, header->nb_written);
    begin_task(word);
    gomp_run_body(header->body, data);
    end_task(word);
}

static void run_task(void *block)
{
    const header_t *header = block;
    if (pp_unlikely(header->is_detached)) {
        uintptr_t event;
        memcpy(&event, header->head, sizeof event);
        gomp_note_event(header->word, event);
    }
    run(header, header->word);
}

/* A task's lower bound shows which of the loop's it is. */
static void run_loop_task(void *block)
{
    const loop_header_t *loop = block;
    uint64_t bound = loop->task.head[0];
    if (loop->task.nb_written == 2 * sizeof(int32_t)) {
        int32_t narrow;
        memcpy(&narrow, loop->task.head, sizeof narrow);
        bound = (uint64_t)narrow;
    }
    uint64_t iteration =
        (loop->task.is_up ? bound - loop->start : loop->start - bound) / loop->step;
    uint64_t index = iteration < loop->nb_longer * (loop->length + 1)
                         ? iteration / (loop->length + 1)
                         : (iteration - loop->nb_longer) / loop->length;
    parsec_prof_span_t first = word_identity(loop->task.word);
    run(&loop->task, word_make(first.type, first.id + index));
}

/* ---- Creating a task ---- */

bool gomp_measure_stack(void)
{
    static PP_THREAD_LOCAL char *low, *middle;
    static bool is_said;
    PP_KEEP_ERRNO;
    pthread_attr_t attributes;
    if (!middle && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        size_t size = 0;
        pthread_attr_getstack(&attributes, (void **)&low, &size);
        pthread_attr_destroy(&attributes);
        middle = low + size / 2;
    }
    const char *here = __builtin_frame_address(0);
    if (here < low || here >= middle)
        return true;
    backend_missed(&is_said, "The most deeply nested OpenMP tasks count as part of those around "
                             "them, since recording them might have overflowed the stack.");
    return false;
}

static inline int class_of(thread_t *thread, body_t *body, const void *address)
{
    int task_class = address ? 0 : task_class_of_body(thread, (const void *)body);
    return pp_likely(task_class) ? task_class : site_type(SITE_TASK, address);
}

/* The runtime may not defer the task, as when many are queued already. It then waits, inside the
 * call, for the task's predecessors, and afterwards for its event. That shows only when it runs a
 * task there, and the wait is then dated back to the spawn. Where there is no record of the spawn,
 * or modules measure the creating task, the whole call counts as a wait. */
static inline void prepare_to_wait(frame_t *frame, int task_class, bool may_defer)
{
    frame->wait_type = may_defer ? TYPE_THROTTLE : TYPE_DEPEND;
    if (pp_likely(backend.has_spawns && !backend.has_modules))
        frame->may_wait_for = task_class;
    else
        frame_await_tasks(frame, frame->wait_type, site_of_class(task_class));
}

typedef struct {
    uint64_t word;     /* 0 if the task is not recorded */
    unsigned nb_waits; /* of the creating task, before the call */
} creation_t;

__attribute__((noinline)) static creation_t begin_creation(const runtime_t *runtime, body_t *body,
                                                           const void *address, unsigned flags,
                                                           void **depend, bool may_defer)
{
    ENTER_THREAD_OR_RETURN((creation_t){0});
    frame_t *frame = thread->top;
    int task_class = class_of(thread, body, address);
    creation_t creation = {task_create(task_class, thread_take_ids(thread, 1)), frame->nb_waits};
    if (flags & FLAG_DEPEND) {
        gnu_depend_list_t list = gnu_depend_list(depend, runtime->has_all_memory);
        dependences_spawn_gnu(thread, creation.word, &list);
    } else {
        frame_spawn(frame, word_identity(creation.word));
    }
    if (pp_unlikely(flags & FLAG_DETACH))
        gomp_expect_event(creation.word);
    if (flags & (FLAG_DEPEND | FLAG_DETACH))
        prepare_to_wait(frame, task_class, may_defer);
    return creation;
}

static inline void end_creation(creation_t creation)
{
    ENTER_THREAD;
    frame_t *frame = thread->top;
    frame->may_wait_for = 0;
    if (frame->nb_waits > creation.nb_waits)
        frame_end_wait(frame);
}

void gomp_task(body_t *body, void *data, copy_t *copy, long size, long alignment, bool may_defer,
               unsigned flags, void **depend, int priority, void *event)
{
    runtime_t *runtime = runtime_of(&gomp_abi, (const void *)body);
    create_task_t *create = (create_task_t *)GOMP_FUNCTION(runtime, GOMP_task);
    block_t block = {data, copy, size, alignment};
    size_t needed = room_for(block, sizeof(header_t));
    void *room = pp_likely(needed <= MOST_ON_STACK) ? alloca(needed) : allocate(needed);
    creation_t creation =
        room ? begin_creation(runtime, body, NULL, flags, depend, may_defer) : (creation_t){0};
    bool is_detached = flags & FLAG_DETACH;
    if (pp_likely(creation.word)) {
        header_t header = {.body = body,
                           .word = creation.word,
                           .nb_written = is_detached && data ? sizeof(void *) : 0,
                           .is_detached = is_detached};
        block = add_header(block, &header, sizeof header, room);
        body = run_task;
    }
    create(body, block.data, block.copy, block.size, block.alignment, may_defer, flags, depend,
           priority, event);
    if (pp_unlikely(is_detached) && creation.word)
        gomp_note_event(creation.word, *(const uintptr_t *)event);
    if (flags & (FLAG_DEPEND | FLAG_DETACH) && creation.word)
        end_creation(creation);
    if (pp_unlikely(needed > MOST_ON_STACK))
        free(room);
}

static void do_nothing(void *data)
{
    (void)data;
}

/* OpenMP defines `taskwait depend nowait` as a task that has no body. */
void gomp_empty_task(runtime_t *runtime, const void *address, void **depend)
{
    create_task_t *create = (create_task_t *)GOMP_FUNCTION(runtime, GOMP_task);
    creation_t creation = begin_creation(runtime, do_nothing, address, FLAG_DEPEND, depend, true);
    header_t header = {.body = do_nothing, .word = creation.word};
    create(creation.word ? run_task : do_nothing, &header, NULL, sizeof header, _Alignof(header_t),
           true, FLAG_DEPEND, depend, 0, NULL);
    if (creation.word)
        end_creation(creation);
}

/* ---- Creating the tasks of a taskloop ---- */

/* Divides the iterations as the runtime will, and returns the number of tasks. */
static uint64_t divide(runtime_t *runtime, const taskloop_t *loop, loop_header_t *header)
{
    bool is_up = loop->is_unsigned ? loop->flags & FLAG_UP : (int64_t)loop->step > 0;
    uint64_t total =
        loop->is_unsigned
            ? gomp_count_unsigned(is_up, loop->start, loop->end, loop->step)
            : gomp_count((int64_t)loop->start, (int64_t)loop->end, (int64_t)loop->step);
    uint64_t count = loop->nb_tasks;
    bool has_grain = loop->flags & FLAG_GRAINSIZE;
    if (!total || (has_grain && !count))
        return 0;
    header->task.is_up = is_up;
    header->start = loop->start;
    header->step = is_up ? loop->step : -loop->step;
    if (has_grain && loop->flags & FLAG_STRICT) {
        header->length = count;
        return (total - 1) / count + 1;
    }
    if (has_grain)
        count = total > count ? total / count : 1;
    else if (!count)
        count = (uint64_t)GOMP_QUERY(runtime, omp_get_num_threads);
    count = count < total ? count : total;
    header->length = total / count;
    header->nb_longer = total % count;
    return count;
}

/* Returns the word of the first task, or 0 if they are not recorded. */
static uint64_t spawn_loop_tasks(body_t *body, uint64_t count)
{
    static bool is_reported;
    ENTER_THREAD_OR_RETURN(0);
    if (count > UINT32_MAX) {
        backend_missed(&is_reported, "An OpenMP taskloop had too many tasks to be recorded.");
        return 0;
    }
    int task_class = class_of(thread, body, NULL);
    uint64_t first = thread_take_ids(thread, (uint32_t)count);
    for (uint64_t id = first; id < first + count; id++)
        frame_spawn(thread->top, word_identity(task_create(task_class, id)));
    return word_make(task_class, first);
}

#define CREATE_LOOP_TASKS(name, bound_t)                                                           \
    ((void (*)(body_t *, void *, copy_t *, long, long, unsigned, unsigned long, int, bound_t,      \
               bound_t, bound_t))GOMP_FUNCTION(runtime, name))(                                    \
        body, block.data, block.copy, block.size, block.alignment, loop->flags, loop->nb_tasks,    \
        loop->priority, (bound_t)loop->start, (bound_t)loop->end, (bound_t)loop->step)

static void create_loop_tasks(runtime_t *runtime, const taskloop_t *loop, body_t *body,
                              block_t block)
{
    if (loop->is_unsigned)
        CREATE_LOOP_TASKS(GOMP_taskloop_ull, unsigned long long);
    else
        CREATE_LOOP_TASKS(GOMP_taskloop, long);
}

static void await_loop_tasks(body_t *body)
{
    ENTER_THREAD;
    frame_await_tasks(thread->top, TYPE_TASKGROUP, site_of_class(class_of(thread, body, NULL)));
}

/* The runtime waits for the group inside the call. */
void gomp_taskloop(runtime_t *runtime, const taskloop_t *loop)
{
    block_t block = {loop->data, loop->copy, loop->size, loop->alignment};
    body_t *body = loop->body;
    size_t bound_size = loop->is_unsigned ? sizeof(long long) : sizeof(long);
    loop_header_t header = {.task = {.body = body, .nb_written = (uint8_t)(2 * bound_size)}};
    size_t needed = room_for(block, sizeof header);
    void *room = needed <= MOST_ON_STACK ? alloca(needed) : allocate(needed);
    uint64_t count = room ? divide(runtime, loop, &header) : 0;
    header.task.word = count ? spawn_loop_tasks(body, count) : 0;
    if (header.task.word) {
        if (loop->flags & FLAG_REDUCTION)
            memcpy(header.task.head, loop->data, 2 * bound_size + sizeof(void *));
        block = add_header(block, &header.task, sizeof header, room);
        body = run_loop_task;
    }
    bool waits = !(loop->flags & FLAG_NOGROUP);
    if (waits)
        await_loop_tasks(loop->body);
    create_loop_tasks(runtime, loop, body, block);
    if (waits)
        gomp_end_wait();
    if (needed > MOST_ON_STACK)
        free(room);
}
