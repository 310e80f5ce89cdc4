/* Opening and closing. Definitions are read at once, and a file's events when first asked for. */
#include "tools/dbpreader/compat/compat.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* Guards each file's `store`, and the errors that reading its events can set. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint nb_serials;

static void empty_file(dbp_file_t *file)
{
    for (size_t i = 0; i < file->threads.count; i++)
        pp_array_free(&file->threads.items[i].infos);
    pp_array_free(&file->threads);
    pp_array_free(&file->infos);
    pp_array_free(&file->types);
    if (file->source)
        file->format->close(file->source);
    file->source = NULL;
}

static void read_file(dbp_file_t *file)
{
    compat_reading_t reading = compat_reading(file);
    int status = compat_read_definitions(&reading);
    compat_finish(&reading, status);
    if (status < 0)
        empty_file(file);
}

static bool add_file(dbp_multifile_reader_t *reader, const char *path)
{
    path = pp_names_keep(&reader->texts, path);
    dbp_file_t *file = malloc(sizeof *file);
    if (!path || !file || !pp_array_reserve(&reader->files, reader->files.count + 1)) {
        free(file);
        return false;
    }
    *file = (dbp_file_t){.reader = reader, .path = path, .label = "", .serial = nb_serials++};
    read_file(file);
    if (file->error && access(path, R_OK) != 0)
        free(file);
    else
        reader->files.items[reader->files.count++] = file;
    return true;
}

dbp_multifile_reader_t *dbp_reader_open_files(int count, char *paths[])
{
    dbp_multifile_reader_t *reader = calloc(1, sizeof *reader);
    for (int i = 0; reader && i < count; i++) {
        if (!add_file(reader, paths[i])) {
            dbp_reader_destruct(reader);
            return NULL;
        }
    }
    return reader;
}

compat_store_t *compat_hold_events(dbp_file_t *file)
{
    pthread_mutex_lock(&lock);
    if (!file->store && !file->error)
        file->store = compat_read_events(file);
    compat_store_t *store = compat_store_hold(file->store);
    pthread_mutex_unlock(&lock);
    return store;
}

void dbp_reader_close_file(dbp_file_t *file)
{
    pthread_mutex_lock(&lock);
    compat_store_release(file->store);
    file->store = NULL;
    pthread_mutex_unlock(&lock);
}

void dbp_reader_close_files(dbp_multifile_reader_t *reader)
{
    for (size_t i = 0; i < reader->files.count; i++)
        dbp_reader_close_file(reader->files.items[i]);
}

void dbp_reader_destruct(dbp_multifile_reader_t *reader)
{
    if (!reader)
        return;
    dbp_reader_close_files(reader);
    for (size_t i = 0; i < reader->files.count; i++) {
        empty_file(reader->files.items[i]);
        free(reader->files.items[i]);
    }
    pp_array_free(&reader->files);
    pp_array_free(&reader->types);
    pp_names_free(&reader->texts);
    pp_names_free(&reader->definitions);
    free(reader);
}
