/* The calls that only look something up. */
#include "tools/dbpreader/compat/compat.h"

#include <stdio.h>

#define HAS(array, index) ((index) >= 0 && (size_t)(index) < (array).count)

/* Lists are kept oldest first, as sources deliver them. */
static dbp_info_t *newest_first(const compat_infos_t *infos, int index)
{
    return HAS(*infos, index) ? &infos->items[infos->count - 1 - (size_t)index] : NULL;
}

int dbp_reader_nb_files(const dbp_multifile_reader_t *reader)
{
    return (int)reader->files.count;
}

dbp_file_t *dbp_reader_get_file(const dbp_multifile_reader_t *reader, int index)
{
    return HAS(reader->files, index) ? reader->files.items[index] : NULL;
}

int dbp_reader_last_error(const dbp_multifile_reader_t *reader)
{
    return reader->error;
}

int dbp_reader_nb_dictionary_entries(const dbp_multifile_reader_t *reader)
{
    return (int)reader->types.count;
}

dbp_dictionary_t *dbp_reader_get_dictionary(const dbp_multifile_reader_t *reader, int global_type)
{
    return HAS(reader->types, global_type) ? &reader->types.items[global_type] : NULL;
}

int dbp_file_error(const dbp_file_t *file)
{
    return file->error;
}

char *dbp_file_get_name(const dbp_file_t *file)
{
    return (char *)file->path;
}

char *dbp_file_hr_id(const dbp_file_t *file)
{
    return (char *)file->label;
}

int dbp_file_get_rank(const dbp_file_t *file)
{
    return file->rank;
}

void dbp_file_print(dbp_file_t *file)
{
    printf("filename %s\nhr_id %s\nrank %d\nnb_infos %zu\nnb_threads %zu\n", file->path,
           file->label, file->rank, file->infos.count, file->threads.count);
}

int dbp_file_nb_infos(const dbp_file_t *file)
{
    return (int)file->infos.count;
}

dbp_info_t *dbp_file_get_info(const dbp_file_t *file, int index)
{
    return newest_first(&file->infos, index);
}

char *dbp_info_get_key(const dbp_info_t *info)
{
    return (char *)info->key;
}

char *dbp_info_get_value(const dbp_info_t *info)
{
    return (char *)info->value;
}

int dbp_file_nb_dictionary_entries(const dbp_file_t *file)
{
    return (int)file->types.count;
}

int dbp_file_translate_local_dico_to_global(const dbp_file_t *file, int local_type)
{
    return HAS(file->types, local_type) ? file->types.items[local_type] : -1;
}

dbp_dictionary_t *dbp_file_get_dictionary(const dbp_file_t *file, int local_type)
{
    return dbp_reader_get_dictionary(file->reader,
                                     dbp_file_translate_local_dico_to_global(file, local_type));
}

char *dbp_dictionary_name(const dbp_dictionary_t *type)
{
    return (char *)type->name;
}

char *dbp_dictionary_attributes(const dbp_dictionary_t *type)
{
    return (char *)type->color;
}

char *dbp_dictionary_convertor(const dbp_dictionary_t *type)
{
    return (char *)type->fields;
}

int dbp_dictionary_keylen(const dbp_dictionary_t *type)
{
    return (int)type->size;
}

int dbp_file_nb_threads(const dbp_file_t *file)
{
    return (int)file->threads.count;
}

dbp_thread_t *dbp_file_get_thread(const dbp_file_t *file, int index)
{
    return HAS(file->threads, index) ? &file->threads.items[index] : NULL;
}

char *dbp_thread_get_hr_id(const dbp_thread_t *thread)
{
    return (char *)thread->name;
}

int dbp_thread_nb_infos(const dbp_thread_t *thread)
{
    return (int)thread->infos.count;
}

dbp_info_t *dbp_thread_get_info(const dbp_thread_t *thread, int index)
{
    return newest_first(&thread->infos, index);
}
