/* All that is known of an explicit task, in one word, which the runtime keeps with the task. So
 * creating a task allocates nothing. An implicit task's word stays 0: libomp 14 copies it to a
 * place where it later asserts that it finds 0. */
#ifndef PP_BACKENDS_OPENMP_TASK_WORD_H
#define PP_BACKENDS_OPENMP_TASK_WORD_H

#include <parsec_prof/record.h>

enum {
    WORD_BEGUN = 1,
    WORD_UNTIED = 2,
    WORD_PARKED = 4, /* it is between threads, and so is the history of its children */
    WORD_FLAG_BITS = 3,
    WORD_CLASS_BITS = 16,
    WORD_MAX_CLASS = (1 << WORD_CLASS_BITS) - 1,
    /* An id is the number of the creating thread, above a count of 32 bits. */
    WORD_MAX_THREADS = 1 << (64 - WORD_FLAG_BITS - WORD_CLASS_BITS - 32)
};

static inline uint64_t word_make(int task_class, uint64_t id)
{
    return (id << WORD_CLASS_BITS | (uint64_t)task_class) << WORD_FLAG_BITS;
}

/* What stays the same for the task's whole life. */
static inline uint64_t word_key(uint64_t word)
{
    return word & ~(uint64_t)(WORD_BEGUN | WORD_PARKED);
}

static inline parsec_prof_span_t word_identity(uint64_t word)
{
    word >>= WORD_FLAG_BITS;
    return (parsec_prof_span_t){word >> WORD_CLASS_BITS, (int32_t)(word & WORD_MAX_CLASS),
                                PARSEC_PROF_NO_TASKPOOL};
}

static inline int word_creator(uint64_t word)
{
    return (int)(word_identity(word).id >> 32);
}

#endif
