/* Any file, through PaRSEC's reader interface. The counts, the order of times and the matches must
 * be consistent, and every payload must have its type's size. */
#include "base/files/file.h"
#include "tests/fuzz/fuzz.h"

#include <dbpreader.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void check_event(const dbp_file_t *file, dbp_event_iterator_t *iterator)
{
    const dbp_event_t *event = dbp_iterator_current(iterator);
    const dbp_dictionary_t *type =
        dbp_file_get_dictionary(file, BASE_KEY(dbp_event_get_key(event)));
    REQUIRE(type);
    REQUIRE(dbp_event_info_len(event, file) ==
            (dbp_event_get_info(event) ? dbp_dictionary_keylen(type) : 0));

    dbp_event_iterator_t *match = dbp_iterator_find_matching_event_all_threads(iterator);
    if (!match)
        return;
    const dbp_event_t *end = dbp_iterator_current(match);
    REQUIRE(dbp_event_get_key(end) == dbp_event_get_key(event) + 1);
    REQUIRE(dbp_event_get_event_id(end) == dbp_event_get_event_id(event));
    REQUIRE(dbp_event_get_timestamp(end) >= dbp_event_get_timestamp(event));
    dbp_iterator_delete(match);
}

static void check_thread(const dbp_file_t *file, const dbp_thread_t *thread)
{
    dbp_event_iterator_t *iterator = dbp_iterator_new_from_thread(thread);
    uint64_t time = 0;
    int count = 0;
    for (const dbp_event_t *event = dbp_iterator_first(iterator); event;
         event = dbp_iterator_next(iterator), count++) {
        REQUIRE(dbp_event_get_timestamp(event) >= time);
        time = dbp_event_get_timestamp(event);
        check_event(file, iterator);
    }
    REQUIRE(count == dbp_thread_nb_events(thread));
    dbp_iterator_delete(iterator);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("trace", 0);
    REQUIRE(fd >= 0 && pp_write_at(fd, data, size, 0) == 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    dbp_multifile_reader_t *reader = dbp_reader_open_files(1, (char *[]){path});
    const dbp_file_t *file = dbp_reader_get_file(reader, 0);
    for (int i = 0; i < dbp_file_nb_threads(file); i++)
        check_thread(file, dbp_file_get_thread(file, i));
    dbp_reader_destruct(reader);
    close(fd);
    return 0;
}
