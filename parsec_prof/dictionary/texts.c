/* The texts that a host gives us: the strings of payloads, and the rank's information. */
#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/writer/writer.h"

static pp_index_t strings;
static pp_notes_t early_information; /* given outside a trace */

int pp_check_text(const char *what, const char *text, size_t max_length)
{
    if (!text)
        return pp_fail(EINVAL, "%s is NULL", what);
    if (strnlen(text, max_length + 1) > max_length)
        return pp_fail(E2BIG, "%s, '%.40s...', is over the limit of %zu bytes", what, text,
                       max_length);
    return 0;
}

int pp_strings_replay(void)
{
    return pp_notes_replay(&strings.notes, NULL);
}

static int intern(const char *text)
{
    pp_meta_t string;
    if (pp_index_find(&strings, text, &(size_t){0}, &string))
        return (int)string.numbers[PP_SUBJECT];
    if (strings.count == PARSEC_PROF_MAX_STRINGS)
        return pp_fail(E2BIG, "there are already %d strings, which is the limit",
                       PARSEC_PROF_MAX_STRINGS);
    int handle = pp_index_add(&strings, &(pp_meta_t){PP_META_STRING, {0}, {text}});
    return handle < 0 ? pp_fail(ENOMEM, "no memory to keep the string '%.200s'", text) : handle;
}

parsec_prof_string_t parsec_prof_string(const char *text)
{
    PP_KEEP_ERRNO;
    int status = pp_check_text("a string", text, PARSEC_PROF_MAX_NAME);
    if (status < 0 || !text[0])
        return status;
    pp_lock(PP_LOCK_DEFINITIONS);
    int handle = intern(text);
    pp_unlock(PP_LOCK_DEFINITIONS);
    return handle;
}

int pp_information_meta(const char *key, const char *value, pp_meta_t *meta)
{
    *meta = (pp_meta_t){PP_META_INFORMATION, {-1}, {key, value}};
    int status = pp_check_text("an information key", key, PARSEC_PROF_MAX_NAME);
    return status < 0 ? status
                      : pp_check_text("an information value", value, PARSEC_PROF_MAX_INFORMATION);
}

int pp_information_replay(void)
{
    int status = pp_notes_replay(&early_information, NULL);
    pp_notes_clear(&early_information);
    return status;
}

static int tell_rank(const pp_meta_t *meta)
{
    pp_lock(PP_LOCK_DEFINITIONS);
    bool is_kept = pp_writer && !pp_writer->is_suspended
                       ? pp_writer_log(pp_writer, meta) == 0
                       : pp_notes_add(&early_information, meta, false) != NULL;
    pp_unlock(PP_LOCK_DEFINITIONS);
    return is_kept ? 0 : pp_fail(ENOMEM, "no memory to add to the rank's information");
}

int parsec_prof_add_information(const char *key, const char *value)
{
    PP_KEEP_ERRNO;
    pp_meta_t meta;
    int status = pp_information_meta(key, value, &meta);
    return status < 0 ? status : tell_rank(&meta);
}

static int record_sync(uint64_t local, uint64_t reference, int64_t rank_plus_1)
{
    return tell_rank(
        &(pp_meta_t){PP_META_SYNC, {-1, (int64_t)local, (int64_t)reference, rank_plus_1}, {NULL}});
}

int parsec_prof_sync_clock(uint64_t local, uint64_t reference)
{
    PP_KEEP_ERRNO;
    return record_sync(local, reference, 0);
}

int parsec_prof_sync_clock_with(int rank, uint64_t local, uint64_t reference)
{
    PP_KEEP_ERRNO;
    if (rank < 0)
        return pp_fail(EINVAL, "the rank of a reference clock cannot be %d", rank);
    return record_sync(local, reference, (int64_t)rank + 1);
}
