/* Records t-0.prof with the kinds of event that PaRSEC's format does not have. */
#include <parsec_prof.h>

static int record_worker(void)
{
    int task = parsec_prof_type("task", PARSEC_PROF_ROLE_TASK, NULL);
    const uint32_t kinds[] = {PARSEC_PROF_CREATED, PARSEC_PROF_READY,  PARSEC_PROF_BEGIN,
                              PARSEC_PROF_SUSPEND, PARSEC_PROF_RESUME, PARSEC_PROF_MARK,
                              PARSEC_PROF_END};
    int status = parsec_prof_sample(NULL, parsec_prof_type("load", PARSEC_PROF_ROLE_NONE, NULL), 1);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        status |= parsec_prof_emit(NULL, task, 1, 1, NULL, kinds[i]);
    return status;
}

/* Three whole spans that overlap, given out of order. */
static int record_device(void)
{
    int kernel = parsec_prof_type("kernel", PARSEC_PROF_ROLE_TASK, "file{string};line{int32_t}");
    parsec_prof_stream_t *device = parsec_prof_stream_open("device", PARSEC_PROF_STREAM_DEVICE,
                                                           PARSEC_PROF_STREAM_SUPPLIED_TIME);
    const int32_t place[] = {parsec_prof_string("kernel.cl"), 12};
    const uint64_t spans[][3] = {{3, 3000, 4000}, {1, 0, 5000}, {2, 1000, 1000}};
    uint64_t now = parsec_prof_now();
    int status = 0;
    for (size_t i = 0; i < sizeof spans / sizeof *spans; i++) {
        parsec_prof_span_t span = {spans[i][0], kernel, 1};
        status |= parsec_prof_span_at(device, span, now + spans[i][1], spans[i][2], place);
    }
    return status;
}

int main(void)
{
    parsec_prof_param_set("profile_filename", "t");
    return parsec_prof_init() || record_worker() || record_device() || parsec_prof_fini();
}
