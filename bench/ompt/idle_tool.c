/* An OMPT tool that takes the callbacks for tasks, their dependences, regions and waits, and does
 * nothing in them: what the interface itself costs. */
#include <stddef.h>

#include <omp-tools.h>

static void nothing(void)
{
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    static const ompt_callbacks_t events[] = {
        ompt_callback_parallel_begin, ompt_callback_parallel_end,    ompt_callback_implicit_task,
        ompt_callback_work,           ompt_callback_task_create,     ompt_callback_dependences,
        ompt_callback_task_schedule,  ompt_callback_sync_region_wait};
    (void)device, (void)data;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        set(events[i], nothing);
    return 1;
}

static void finalize(ompt_data_t *data)
{
    (void)data;
}

__attribute__((visibility("default"))) ompt_start_tool_result_t *ompt_start_tool(unsigned version,
                                                                                 const char *name);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *name)
{
    static ompt_start_tool_result_t result = {initialize, finalize, {0}};
    (void)version, (void)name;
    return &result;
}
