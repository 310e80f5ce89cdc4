/* A `depend` list, in either of the forms in which compilers pass it to a runtime. */
#ifndef PP_BACKENDS_OPENMP_DEPEND_LIST_H
#define PP_BACKENDS_OPENMP_DEPEND_LIST_H

#include "mca/backends/openmp/history.h"

typedef struct {
    uint64_t address;
    access_kind_t kind;
} access_t;

/* An item as libomp takes it. */
typedef struct {
    uintptr_t address;
    size_t length;
    bool in : 1, out : 1, mutex : 1, set : 1, : 1, : 1, : 1, all : 1;
} llvm_depend_t;

/* libomp takes two arrays. */
typedef struct {
    const llvm_depend_t *items, *others;
    uint32_t nb_items, count;
} llvm_depend_list_t;

/* libgomp takes the addresses of writes, of `mutexinoutset` items and of reads, in that order. The
 * remaining items point to pairs of an address and a kind. */
typedef struct {
    void *const *items;
    size_t writes_end, mutexes_end, reads_end, count;
    bool null_is_all_memory; /* from GCC 13 on */
} gnu_depend_list_t;

/* In the runtime's own order, as its callers may leave the later flags undefined. */
static inline access_kind_t llvm_depend_kind(const llvm_depend_t *item)
{
    if (pp_unlikely(item->address == UINTPTR_MAX))
        return ACCESS_ALL_MEMORY;
    if (pp_likely(item->in || item->out))
        return item->out ? ACCESS_WRITE : ACCESS_READ;
    return item->mutex ? ACCESS_MUTEX
           : item->set ? ACCESS_SET
           : item->all ? ACCESS_ALL_MEMORY
                       : ACCESS_WRITE;
}

static inline access_t llvm_depend_at(const void *data, size_t index)
{
    const llvm_depend_list_t *list = data;
    const llvm_depend_t *item = pp_likely(index < list->nb_items)
                                    ? &list->items[index]
                                    : &list->others[index - list->nb_items];
    return (access_t){item->address, llvm_depend_kind(item)};
}

/* The words start with the total and the number of writes. If the first is 0, those two follow it,
 * with the numbers of `mutexinoutset` items and of reads. An empty list may have just two words. */
static inline gnu_depend_list_t gnu_depend_list(void *const *words, bool null_is_all_memory)
{
    size_t first = (uintptr_t)words[0], second = (uintptr_t)words[1];
    if (pp_likely(first) || !second)
        return (gnu_depend_list_t){words + 2, second, second, first, first, null_is_all_memory};
    size_t writes_end = (uintptr_t)words[2], mutexes_end = writes_end + (uintptr_t)words[3];
    size_t reads_end = mutexes_end + (uintptr_t)words[4];
    return (gnu_depend_list_t){words + 5, writes_end, mutexes_end,
                               reads_end, second,     null_is_all_memory};
}

static inline access_t gnu_depend_at(const void *data, size_t index)
{
    enum { IN = 1, MUTEXINOUTSET = 4, INOUTSET = 5 };
    const gnu_depend_list_t *list = data;
    access_t access = {(uintptr_t)list->items[index], index < list->writes_end    ? ACCESS_WRITE
                                                      : index < list->mutexes_end ? ACCESS_MUTEX
                                                                                  : ACCESS_READ};
    if (pp_unlikely(index >= list->reads_end)) {
        void *const *pair = list->items[index];
        uintptr_t kind = (uintptr_t)pair[1];
        access = (access_t){(uintptr_t)pair[0], kind == IN              ? ACCESS_READ
                                                : kind == MUTEXINOUTSET ? ACCESS_MUTEX
                                                : kind == INOUTSET      ? ACCESS_SET
                                                                        : ACCESS_WRITE};
    }
    if (pp_unlikely(!access.address) && access.kind == ACCESS_WRITE && list->null_is_all_memory)
        access.kind = ACCESS_ALL_MEMORY;
    return access;
}

#endif
