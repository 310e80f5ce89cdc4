/* Lists of notes, and a hash table over one. */
#include "parsec_prof/dictionary/dictionary.h"

#include "base/containers/hash.h"
#include "parsec_prof/writer/writer.h"

#include <stdlib.h>

pp_meta_t pp_note_meta(const pp_note_t *note)
{
    pp_meta_t meta;
    pp_input_t in = pp_input(note->encoded, note->size);
    pp_meta_decode(&in, &meta);
    return meta;
}

pp_note_t *pp_notes_add(pp_notes_t *notes, const pp_meta_t *meta, bool log)
{
    size_t size = pp_meta_size(meta);
    pp_note_t *note = malloc(sizeof *note + size);
    if (!note || (log && pp_writer_log(pp_writer, meta) < 0)) {
        free(note);
        return NULL;
    }
    *note = (pp_note_t){.size = size};
    pp_meta_encode(meta, note->encoded);
    *(notes->last ? &notes->last->next : &notes->first) = note;
    return notes->last = note;
}

void pp_notes_clear(pp_notes_t *notes)
{
    for (pp_note_t *note = notes->first, *next; note; note = next) {
        next = note->next;
        free(note);
    }
    *notes = (pp_notes_t){0};
}

int pp_notes_replay(const pp_notes_t *notes, const int64_t *subject)
{
    int status = 0;
    for (const pp_note_t *note = notes->first; note && status == 0; note = note->next) {
        pp_meta_t meta = pp_note_meta(note);
        if (subject)
            meta.numbers[PP_SUBJECT] = *subject;
        status = pp_writer_log(pp_writer, &meta);
    }
    return status;
}

bool pp_index_find(const pp_index_t *index, const char *name, size_t *probes, pp_meta_t *meta)
{
    if (index->count == 0)
        return false;
    uint64_t hash = pp_hash_text(name);
    for (const pp_note_t *note; (note = index->slots[(hash + (*probes)++) % index->nb_slots]);) {
        *meta = pp_note_meta(note);
        if (strcmp(meta->texts[PP_NAME], name) == 0)
            return true;
    }
    return false;
}

static void insert(pp_index_t *index, const pp_note_t *note)
{
    size_t slot = pp_hash_text(pp_note_meta(note).texts[PP_NAME]) % index->nb_slots;
    while (index->slots[slot])
        slot = (slot + 1) % index->nb_slots;
    index->slots[slot] = note;
}

static bool grow(pp_index_t *index)
{
    size_t nb_slots = index->nb_slots ? 2 * index->nb_slots : 256;
    const pp_note_t **slots = calloc(nb_slots, sizeof *slots);
    if (!slots)
        return false;
    free(index->slots);
    index->slots = slots;
    index->nb_slots = nb_slots;
    for (const pp_note_t *note = index->notes.first; note; note = note->next)
        insert(index, note);
    return true;
}

int pp_index_add(pp_index_t *index, pp_meta_t *meta)
{
    if (2 * index->count >= index->nb_slots && !grow(index))
        return -ENOMEM;
    meta->numbers[PP_SUBJECT] = (int64_t)index->count + 1;
    const pp_note_t *note = pp_notes_add(&index->notes, meta, true);
    if (!note)
        return -ENOMEM;
    insert(index, note);
    return (int)++index->count;
}
