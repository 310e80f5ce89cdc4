// Fibers as tasks. Each yields from inside a region, and resumes on the next thread.
// Run it as: fibers THREADS FIBERS TURNS --mca pins task_profiler
#include <parsec_prof/pins.h>

#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <ucontext.h>
#include <vector>

namespace
{

struct Fiber {
    parsec_prof_task_t task{};
    std::vector<char> stack = std::vector<char>(256 << 10);
    ucontext_t context{};
    ucontext_t *scheduler = nullptr;
    int32_t thread = 0; // the one that runs it now
    bool done = false;
};

struct Runtime {
    std::vector<Fiber> fibers;
    std::vector<std::deque<Fiber *>> queues; // one per thread
    std::mutex lock;
    std::condition_variable changed;
    size_t unfinished = 0;
    int turns = 0, region = 0, turn_mark = 0;
} runtime;

void yield(Fiber &fiber)
{
    parsec_prof_task_suspend(&fiber.task);
    swapcontext(&fiber.context, fiber.scheduler);
    parsec_prof_task_resume(&fiber.task);
}

// Fiber n works n + 1 times as long as fiber 0.
void work(const Fiber &fiber)
{
    uint64_t end = parsec_prof_now() + (fiber.task.identity.id + 1) * 100000;
    while (parsec_prof_now() < end) {
    }
}

void body(int index)
{
    Fiber &fiber = runtime.fibers[index];
    parsec_prof_task_begin(&fiber.task);
    // The id keeps the fibers' regions apart, and the token ends the region on any thread.
    parsec_prof_span_t region = parsec_prof_begin(nullptr, runtime.region, 0, index, nullptr);
    for (int turn = 0; turn < runtime.turns; turn++) {
        if (turn > 0)
            yield(fiber);
        parsec_prof_mark(nullptr, runtime.turn_mark, 0, fiber.thread, nullptr);
        work(fiber);
    }
    parsec_prof_end(nullptr, region, nullptr);
    parsec_prof_task_end(&fiber.task);
    fiber.done = true;
    setcontext(fiber.scheduler);
}

void schedule(int thread)
{
    parsec_prof_worker_begin(thread, ("thread " + std::to_string(thread)).c_str());
    std::deque<Fiber *> &queue = runtime.queues[thread];
    std::unique_lock<std::mutex> held(runtime.lock);
    for (;;) {
        runtime.changed.wait(held, [&] { return !queue.empty() || runtime.unfinished == 0; });
        if (queue.empty())
            return;
        Fiber *fiber = queue.front();
        queue.pop_front();
        held.unlock();
        ucontext_t here;
        fiber->scheduler = &here;
        fiber->thread = thread;
        swapcontext(&here, &fiber->context);
        held.lock();
        if (fiber->done) {
            runtime.unfinished--;
        } else {
            parsec_prof_task_ready(&fiber->task);
            runtime.queues[(thread + 1) % runtime.queues.size()].push_back(fiber);
        }
        runtime.changed.notify_all();
    }
}

void create(int index, int task_class)
{
    Fiber &fiber = runtime.fibers[index];
    fiber.task = parsec_prof_task_make(task_class, 0, index, nullptr);
    getcontext(&fiber.context);
    fiber.context.uc_stack.ss_sp = fiber.stack.data();
    fiber.context.uc_stack.ss_size = fiber.stack.size();
    makecontext(&fiber.context, reinterpret_cast<void (*)()>(body), 1, index);
    runtime.queues[index % runtime.queues.size()].push_back(&fiber);
}

} // namespace

int main(int argc, char **argv)
{
    parsec_prof_param_take_args(&argc, argv);
    int nb_threads = argc == 4 ? std::atoi(argv[1]) : 0;
    int nb_fibers = argc == 4 ? std::atoi(argv[2]) : 0;
    if (nb_threads < 1 || nb_fibers < 1 || (runtime.turns = std::atoi(argv[3])) < 1) {
        std::fputs("Usage: fibers THREADS FIBERS TURNS [--mca NAME VALUE]...\n", stderr);
        return 2;
    }
    parsec_prof_pins_init(0);
    runtime.region = parsec_prof_type("solve", PARSEC_PROF_ROLE_REGION, nullptr);
    runtime.turn_mark = parsec_prof_type("turn", PARSEC_PROF_ROLE_NONE, nullptr);
    runtime.queues.resize(nb_threads);
    runtime.fibers.resize(runtime.unfinished = nb_fibers);
    for (int index = 0; index < nb_fibers; index++)
        create(index, parsec_prof_task_class("fiber", nullptr));
    std::vector<std::thread> threads(nb_threads);
    for (int thread = 0; thread < nb_threads; thread++)
        threads[thread] = std::thread(schedule, thread);
    for (std::thread &thread : threads)
        thread.join();
    return parsec_prof_pins_fini() == 0 ? 0 : 1;
}
