/* Records one rank's trace again: every event with its own time, type, id, taskpool, flags and
 * payload, and the trace's information. Usage: bench_replay TRACE NB_RANKS. Prints events=N. */
#include "bench/require.h"

#include <dbpreader.h>
#include <parsec_prof.h>

/* Returns our key for each of the file's types. */
static int *define_types(const dbp_file_t *file)
{
    int nb_types = dbp_file_nb_dictionary_entries(file);
    int *keys = calloc(nb_types, sizeof *keys);
    require(keys != NULL, "allocate memory");
    for (int i = 1; i < nb_types; i++) {
        const dbp_dictionary_t *type = dbp_file_get_dictionary(file, i);
        parsec_prof_type_spec_t spec = {.size = sizeof spec,
                                        .name = dbp_dictionary_name(type),
                                        .color = dbp_dictionary_attributes(type),
                                        .fields = dbp_dictionary_convertor(type),
                                        .payload_size = dbp_dictionary_keylen(type),
                                        .flags = PARSEC_PROF_TYPE_PARSEC};
        keys[i] = parsec_prof_type_define(&spec);
        require(keys[i] > 0, "define a type");
    }
    return keys;
}

static parsec_prof_stream_t *open_stream(const dbp_thread_t *thread)
{
    parsec_prof_stream_t *stream = parsec_prof_stream_open(
        dbp_thread_get_hr_id(thread), PARSEC_PROF_STREAM_WORKER, PARSEC_PROF_STREAM_SUPPLIED_TIME);
    require(stream != NULL, "open a stream");
    for (int i = dbp_thread_nb_infos(thread); i-- > 0;) {
        const dbp_info_t *info = dbp_thread_get_info(thread, i);
        parsec_prof_stream_add_information(stream, dbp_info_get_key(info),
                                           dbp_info_get_value(info));
    }
    return stream;
}

static long replay_thread(const dbp_thread_t *thread, const int *keys, uint64_t start)
{
    parsec_prof_stream_t *stream = open_stream(thread);
    dbp_event_iterator_t *iterator = dbp_iterator_new_from_thread(thread);
    require(iterator != NULL, "read a thread");
    long events = 0;
    for (const dbp_event_t *event = dbp_iterator_current(iterator); event;
         event = dbp_iterator_next(iterator), events++) {
        int key = dbp_event_get_key(event);
        uint32_t kind = KEY_IS_END(key) ? PARSEC_PROF_END : PARSEC_PROF_BEGIN;
        parsec_prof_stream_set_time(stream, start + dbp_event_get_timestamp(event));
        int status = parsec_prof_emit(stream, keys[BASE_KEY(key)], dbp_event_get_taskpool_id(event),
                                      dbp_event_get_event_id(event), dbp_event_get_info(event),
                                      kind | PARSEC_PROF_FLAGS(dbp_event_get_flags(event)));
        require(status == 0, "record an event");
    }
    dbp_iterator_delete(iterator);
    parsec_prof_stream_close(stream);
    return events;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: bench_replay TRACE NB_RANKS\n", stderr);
        return 2;
    }
    dbp_multifile_reader_t *reader = dbp_reader_open_files(1, argv + 1);
    const dbp_file_t *file = reader ? dbp_reader_get_file(reader, 0) : NULL;
    require(file && dbp_file_error(file) == 0, "read the trace");
    parsec_prof_set_rank(dbp_file_get_rank(file), (int)strtol(argv[2], NULL, 10), "replay");
    require(parsec_prof_init() == 0, "start recording");
    for (int i = dbp_file_nb_infos(file); i-- > 0;) {
        const dbp_info_t *info = dbp_file_get_info(file, i);
        parsec_prof_add_information(dbp_info_get_key(info), dbp_info_get_value(info));
    }
    int *keys = define_types(file);
    uint64_t start = parsec_prof_now();
    long events = 0;
    for (int i = 0; i < dbp_file_nb_threads(file); i++)
        events += replay_thread(dbp_file_get_thread(file, i), keys, start);
    require(parsec_prof_fini() == 0, "complete the trace");
    free(keys);
    dbp_reader_destruct(reader);
    printf("events=%ld\n", events);
    return 0;
}
