/* PaRSEC's reader interface of release 4, as libdbpreader provides it for both trace formats.
 *
 * Indices count from 0, and one that is out of range gives NULL or -1. Strings belong to the
 * reader: do not change or free them. Problems are described on standard error. Once the files are
 * open, several threads may read them, each with iterators of its own. */
#ifndef PARSEC_PROF_DBPREADER_H
#define PARSEC_PROF_DBPREADER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Type n has the keys 2n, for its begins, and 2n + 1. Type 0 is a placeholder without events. */
#ifndef BASE_KEY
#define BASE_KEY(key) ((key) >> 1)
#define START_KEY(type) ((type) << 1)
#define END_KEY(type) (START_KEY(type) | 1)
#define KEY_IS_END(key) ((key) % 2 != 0)
#define KEY_IS_START(key) (!KEY_IS_END(key))
#endif

typedef struct dbp_multifile_reader dbp_multifile_reader_t;
typedef struct dbp_file dbp_file_t;
typedef struct dbp_thread dbp_thread_t;
typedef struct dbp_dictionary dbp_dictionary_t;
typedef struct dbp_info dbp_info_t;
typedef struct dbp_event_iterator dbp_event_iterator_t;
typedef struct dbp_event dbp_event_t;

/* ---- The files of one run ---- */

/* Keeps the order of `paths`, less those that cannot be opened. NULL only without memory. */
dbp_multifile_reader_t *dbp_reader_open_files(int count, char *paths[]);
int dbp_reader_nb_files(const dbp_multifile_reader_t *reader);
dbp_file_t *dbp_reader_get_file(const dbp_multifile_reader_t *reader, int index);

/* 0, or the negative errno value of the last failure with any of the paths. */
int dbp_reader_last_error(const dbp_multifile_reader_t *reader);

/* The types of all files. Those with the same name, fields and size are one. */
int dbp_reader_nb_dictionary_entries(const dbp_multifile_reader_t *reader);
dbp_dictionary_t *dbp_reader_get_dictionary(const dbp_multifile_reader_t *reader, int global_type);

/* Give back the space that events take, once no iterator needs it. They can be read again. */
void dbp_reader_close_file(dbp_file_t *file);
void dbp_reader_close_files(dbp_multifile_reader_t *reader);

/* Frees all but the iterators, which can then only be deleted. */
void dbp_reader_destruct(dbp_multifile_reader_t *reader);

/* ---- One file ---- */

/* 0, or a negative errno value if the file cannot be read or is of another run; it is then empty.
 * Of a trace that is incomplete or damaged, the rest is read. */
int dbp_file_error(const dbp_file_t *file);
char *dbp_file_get_name(const dbp_file_t *file);
char *dbp_file_hr_id(const dbp_file_t *file); /* the run's label */
int dbp_file_get_rank(const dbp_file_t *file);

/* Prints a summary on standard output. */
void dbp_file_print(dbp_file_t *file);

/* Information comes newest first, here and in threads. */
int dbp_file_nb_infos(const dbp_file_t *file);
dbp_info_t *dbp_file_get_info(const dbp_file_t *file, int index);
char *dbp_info_get_key(const dbp_info_t *info);
char *dbp_info_get_value(const dbp_info_t *info);

/* A local type is the BASE_KEY() of an event of this file. */
int dbp_file_nb_dictionary_entries(const dbp_file_t *file);
dbp_dictionary_t *dbp_file_get_dictionary(const dbp_file_t *file, int local_type);
int dbp_file_translate_local_dico_to_global(const dbp_file_t *file, int local_type);
char *dbp_dictionary_name(const dbp_dictionary_t *type);
char *dbp_dictionary_attributes(const dbp_dictionary_t *type); /* the colour, as RRGGBB */
char *dbp_dictionary_convertor(const dbp_dictionary_t *type);  /* the field string */
int dbp_dictionary_keylen(const dbp_dictionary_t *type);       /* the payload's size */

int dbp_file_nb_threads(const dbp_file_t *file);
dbp_thread_t *dbp_file_get_thread(const dbp_file_t *file, int index);
char *dbp_thread_get_hr_id(const dbp_thread_t *thread); /* its name */
int dbp_thread_nb_events(const dbp_thread_t *thread);   /* at most INT_MAX */
int dbp_thread_nb_infos(const dbp_thread_t *thread);
dbp_info_t *dbp_thread_get_info(const dbp_thread_t *thread, int index);

/* ---- Events: the begins and ends of spans ---- */

/* A new iterator is at the thread's first event, or where `original` is. NULL without memory. */
dbp_event_iterator_t *dbp_iterator_new_from_thread(const dbp_thread_t *thread);
dbp_event_iterator_t *dbp_iterator_new_from_iterator(const dbp_event_iterator_t *original);
void dbp_iterator_delete(dbp_event_iterator_t *iterator);
const dbp_thread_t *dbp_iterator_thread(const dbp_event_iterator_t *iterator);

/* Each gives the iterator's event, which lasts until it moves; NULL past the thread's last. */
const dbp_event_t *dbp_iterator_first(dbp_event_iterator_t *iterator);
const dbp_event_t *dbp_iterator_current(dbp_event_iterator_t *iterator);
const dbp_event_t *dbp_iterator_next(dbp_event_iterator_t *iterator);

/* A new iterator at the end of the span that begins at `iterator`, on any thread; else NULL. */
dbp_event_iterator_t *
dbp_iterator_find_matching_event_all_threads(const dbp_event_iterator_t *iterator);

/* If the span of `begin` ends on the iterator's thread, moves there and returns 1. Otherwise it
 * moves past the last event and returns 0. */
int dbp_iterator_move_to_matching_event(dbp_event_iterator_t *iterator, const dbp_event_t *begin);

int dbp_event_get_key(const dbp_event_t *event);
int dbp_event_get_flags(const dbp_event_t *event);
uint64_t dbp_event_get_event_id(const dbp_event_t *event);
uint32_t dbp_event_get_taskpool_id(const dbp_event_t *event);
uint64_t dbp_event_get_timestamp(const dbp_event_t *event); /* nanoseconds since the rank's start */
void *dbp_event_get_info(const dbp_event_t *event);         /* the payload, or NULL */
int dbp_event_info_len(const dbp_event_t *event, const dbp_file_t *file);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
