/* Prints traces as JSON, using every call of PaRSEC's reader interface and nothing else. It aborts
 * where two ways to the same answer disagree. */
#include "parsec/parsec_config.h"

#include "dbpreader.h"
#include "parsec/os-spec-timing.h"
#include "parsec/parsec_binary_profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef NDEBUG
#include <assert.h>

static const char *comma(int index)
{
    return index ? "," : "";
}

static void print_text(const char *before, const char *text)
{
    printf("%s\"", before);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        printf(*c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

static void print_info(int index, const dbp_info_t *info)
{
    print_text(index ? ",[" : "[", dbp_info_get_key(info));
    print_text(",", dbp_info_get_value(info));
    putchar(']');
}

static int thread_index(const dbp_file_t *file, const dbp_thread_t *thread)
{
    int index = 0;
    while (dbp_file_get_thread(file, index) != thread)
        assert(++index < dbp_file_nb_threads(file));
    return index;
}

/* Opens an object, which the caller closes. */
static void print_event(const dbp_file_t *file, dbp_event_iterator_t *iterator)
{
    const dbp_event_t *event = dbp_iterator_current(iterator);
    int key = dbp_event_get_key(event);
    assert(KEY_IS_START(key) != KEY_IS_END(key));
    assert(key == (KEY_IS_END(key) ? END_KEY(BASE_KEY(key)) : START_KEY(BASE_KEY(key))));
    print_text("{\"type\":", dbp_dictionary_name(dbp_file_get_dictionary(file, BASE_KEY(key))));
    printf(",\"key\":%d,\"thread\":%d,\"flags\":%d,\"id\":%" PRIu64 ",\"taskpool\":%" PRIu32
           ",\"time\":%" PRIu64 ",\"payload\":",
           key, thread_index(file, dbp_iterator_thread(iterator)), dbp_event_get_flags(event),
           dbp_event_get_event_id(event), dbp_event_get_taskpool_id(event),
           dbp_event_get_timestamp(event));
    const unsigned char *payload = dbp_event_get_info(event);
    int length = dbp_event_info_len(event, file);
    assert(payload || length == 0);
    fputs(payload ? "\"" : "null", stdout);
    for (int i = 0; i < length; i++)
        printf("%02x", payload[i]);
    fputs(payload ? "\"" : "", stdout);
}

/* Looks for the end on each thread in turn, which must find it just where `end` is. */
static void check_each_thread(const dbp_file_t *file, const dbp_event_t *begin,
                              dbp_event_iterator_t *end)
{
    for (int t = 0; t < dbp_file_nb_threads(file); t++) {
        const dbp_thread_t *thread = dbp_file_get_thread(file, t);
        dbp_event_iterator_t *other = dbp_iterator_new_from_thread(thread);
        int found = dbp_iterator_move_to_matching_event(other, begin);
        assert(found == (end && dbp_iterator_thread(end) == thread));
        assert(found ? dbp_event_get_timestamp(dbp_iterator_current(other)) ==
                           dbp_event_get_timestamp(dbp_iterator_current(end))
                     : dbp_iterator_current(other) == NULL);
        dbp_iterator_delete(other);
    }
}

static void print_events(const dbp_file_t *file, const dbp_thread_t *thread)
{
    dbp_event_iterator_t *iterator = dbp_iterator_new_from_thread(thread);
    int count = 0;
    for (const dbp_event_t *e = dbp_iterator_current(iterator); e;
         e = dbp_iterator_next(iterator)) {
        dbp_event_iterator_t *copy = dbp_iterator_new_from_iterator(iterator);
        fputs(comma(count++), stdout);
        print_event(file, copy);
        dbp_iterator_next(copy);
        dbp_iterator_delete(copy);

        dbp_event_iterator_t *end = dbp_iterator_find_matching_event_all_threads(iterator);
        check_each_thread(file, e, end);
        if (end) {
            fputs(",\"end\":", stdout);
            print_event(file, end);
            putchar('}');
            dbp_iterator_delete(end);
        }
        puts("}");
    }
    assert(count == dbp_thread_nb_events(thread));
    assert(!dbp_iterator_next(iterator) && !dbp_iterator_find_matching_event_all_threads(iterator));
    assert((dbp_iterator_first(iterator) != NULL) == (count > 0));
    dbp_iterator_delete(iterator);
}

static void print_thread(const dbp_file_t *file, const dbp_thread_t *thread)
{
    print_text("{\"name\":", dbp_thread_get_hr_id(thread));
    fputs(",\"information\":[", stdout);
    for (int i = 0; i < dbp_thread_nb_infos(thread); i++)
        print_info(i, dbp_thread_get_info(thread, i));
    assert(!dbp_thread_get_info(thread, dbp_thread_nb_infos(thread)));
    fputs("],\"events\":[", stdout);
    print_events(file, thread);
    fputs("]}", stdout);
}

static void print_file(const dbp_multifile_reader_t *reader, dbp_file_t *file)
{
    print_text("{\"name\":", dbp_file_get_name(file));
    print_text(",\"label\":", dbp_file_hr_id(file));
    printf(",\"rank\":%d,\"error\":%d,\"types\":[", dbp_file_get_rank(file), dbp_file_error(file));
    int nb_types = dbp_file_nb_dictionary_entries(file);
    for (int i = 0; i < nb_types; i++) {
        int global = dbp_file_translate_local_dico_to_global(file, i);
        assert(dbp_file_get_dictionary(file, i) == dbp_reader_get_dictionary(reader, global));
        printf("%s%d", comma(i), global);
    }
    assert(!dbp_file_get_dictionary(file, nb_types) && !dbp_file_get_dictionary(file, -1));
    assert(dbp_file_translate_local_dico_to_global(file, nb_types) == -1);
    fputs("],\"information\":[", stdout);
    for (int i = 0; i < dbp_file_nb_infos(file); i++)
        print_info(i, dbp_file_get_info(file, i));
    assert(!dbp_file_get_info(file, dbp_file_nb_infos(file)) && !dbp_file_get_thread(file, -1));
    fputs("],\"threads\":[", stdout);
    for (int i = 0; i < dbp_file_nb_threads(file); i++) {
        fputs(comma(i), stdout);
        print_thread(file, dbp_file_get_thread(file, i));
        if (i == 0) /* the other threads are then read afresh */
            dbp_reader_close_file(file);
    }
    fputs("]}", stdout);
}

static void print_reader(const dbp_multifile_reader_t *reader)
{
    fputs("{\"types\":[", stdout);
    for (int i = 0; i < dbp_reader_nb_dictionary_entries(reader); i++) {
        const dbp_dictionary_t *type = dbp_reader_get_dictionary(reader, i);
        print_text(i ? ",[" : "[", dbp_dictionary_name(type));
        print_text(",", dbp_dictionary_attributes(type));
        print_text(",", dbp_dictionary_convertor(type));
        printf(",%d]", dbp_dictionary_keylen(type));
    }
    fputs("],\"files\":[", stdout);
    for (int i = 0; i < dbp_reader_nb_files(reader); i++) {
        fputs(comma(i), stdout);
        print_file(reader, dbp_reader_get_file(reader, i));
    }
    assert(!dbp_reader_get_file(reader, dbp_reader_nb_files(reader)));
    printf("],\"error\":%d}\n", dbp_reader_last_error(reader));
}

/* An iterator keeps its events when their file is closed, and can be deleted last of all. */
static void summarise(dbp_multifile_reader_t *reader)
{
    dbp_file_t *file = dbp_reader_get_file(reader, 0);
    dbp_file_print(file);
    puts("times are in " TIMER_UNIT "s");
    dbp_event_iterator_t *iterator = dbp_iterator_new_from_thread(dbp_file_get_thread(file, 0));
    dbp_reader_close_files(reader);
    printf("second id %" PRIu64 "\n", dbp_event_get_event_id(dbp_iterator_next(iterator)));
    dbp_reader_destruct(reader);
    dbp_iterator_delete(iterator);
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], "--summary") == 0) {
        summarise(dbp_reader_open_files(argc - 2, argv + 2));
        return 0;
    }
    dbp_multifile_reader_t *reader = dbp_reader_open_files(argc - 1, argv + 1);
    print_reader(reader);
    dbp_reader_close_files(reader);
    dbp_reader_destruct(reader);
    return 0;
}
