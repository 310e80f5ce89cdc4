/* Instructions are not decoded in sequence. Each position of a function is tried as a jump, and one
 * counts only if it leads exactly to an import's stub or to a function's entry. */
#include "base/symbols/calls.h"

#include "base/symbols/objects.h"

#include <fnmatch.h>
#include <string.h>

enum { MAX_FUNCTIONS = 32 }; /* that are searched for one call */

/* The readable code of one object. */
typedef struct {
    object_t object;
    segment_t segment;
} code_t;

/* A call or a jump. */
typedef struct {
    uintptr_t start, end;
    uintptr_t target, slot; /* one is 0: it goes to `target`, or to the address in `slot` */
} branch_t;

static bool open_code(uintptr_t address, code_t *code)
{
    return segment_find((const void *)address, &code->segment) && code->segment.is_readable &&
           object_find((const void *)address, &code->object);
}

/* The little-endian number of `size` bytes at an address, or 0 if they are not all code. */
static uint32_t read_code(const code_t *code, uintptr_t address, size_t size)
{
    uint32_t value = 0;
    uintptr_t offset = address - code->segment.start;
    if (offset < code->segment.size && size <= code->segment.size - offset)
        memcpy(&value, (const void *)address, size);
    return value;
}

/* ---- The processor ---- */

/* read_branch() reads a call, or else a jump, that starts at an address. slot_of_stub() gives the
 * slot through which the stub at an address jumps, or 0. read_choice() reads the test of a call's
 * result for being true, or some section's number, and gives where the code goes on if it is not
 * and if it is. */

#if defined(__x86_64__)

enum { STEP = 1, LONGEST_BRANCH = 6, SHORTEST_CALL = 5 };

static uintptr_t relative_to_end(const code_t *code, uintptr_t end, size_t size)
{
    uint32_t offset = read_code(code, end - size, size);
    return end + (uintptr_t)(size == 1 ? (intptr_t)(int8_t)offset : (intptr_t)(int32_t)offset);
}

static bool read_branch(const code_t *code, uintptr_t at, bool is_call, branch_t *branch)
{
    uint32_t one = read_code(code, at, 1), two = read_code(code, at, 2);
    if (one == (is_call ? 0xE8 : 0xE9))
        *branch = (branch_t){at, at + 5, relative_to_end(code, at + 5, 4), 0};
    else if (two == (is_call ? 0x15FF : 0x25FF))
        *branch = (branch_t){at, at + 6, 0, relative_to_end(code, at + 6, 4)};
    else if (!is_call && (two & 0xF0FF) == 0x800F) /* conditional */
        *branch = (branch_t){at, at + 6, relative_to_end(code, at + 6, 4), 0};
    else if (!is_call && (one == 0xEB || (one & 0xF0) == 0x70)) /* short */
        *branch = (branch_t){at, at + 2, relative_to_end(code, at + 2, 1), 0};
    else
        return false;
    return true;
}

static uintptr_t slot_of_stub(const code_t *code, uintptr_t at)
{
    const uint32_t endbr64 = 0xFA1E0FF3, bnd = 0xF2;
    branch_t jump;
    at += read_code(code, at, 4) == endbr64 ? 4 : 0;
    at += read_code(code, at, 1) == bnd;
    return read_branch(code, at, false, &jump) ? jump.slot : 0;
}

static bool read_choice(const code_t *code, uintptr_t back, uintptr_t next[2])
{
    enum { TEST_AL = 0xC084, COMPARE_AL_WITH_1 = 0x013C, COMPARE_EAX = 0xF883 };
    enum { JE = 0x74, JNE = 0x75 };
    uint32_t test = read_code(code, back, 2);
    uintptr_t at = back + (test == COMPARE_EAX ? 3 : 2);
    uint32_t jump = read_code(code, at, 2);
    uint32_t condition = (jump & 0xFF) == 0x0F ? (jump >> 8) - 0x10 : jump & 0xFF;
    bool is_test = test == TEST_AL || test == COMPARE_AL_WITH_1 ||
                   (test == COMPARE_EAX && read_code(code, back + 2, 1));
    branch_t branch;
    if (!is_test || (condition != JE && condition != JNE) || !read_branch(code, at, false, &branch))
        return false;
    bool jumps_if_true = (test == TEST_AL) == (condition == JNE);
    next[jumps_if_true] = branch.target;
    next[!jumps_if_true] = branch.end;
    return true;
}

#else

enum { STEP = 4, LONGEST_BRANCH = 4, SHORTEST_CALL = 4 };

#if defined(__aarch64__)
enum { IS_AARCH64 = true };
#else
enum { IS_AARCH64 = false };
#endif

static uintptr_t extend_sign(uint32_t value, unsigned bits)
{
    uintptr_t sign = (uintptr_t)1 << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static bool read_branch(const code_t *code, uintptr_t at, bool is_call, branch_t *branch)
{
    enum { B = 0x05, BL = 0x25 };
    uint32_t word = read_code(code, at, 4);
    *branch = (branch_t){at, at + 4, at + 4 * extend_sign(word, 26), 0};
    return IS_AARCH64 && word >> 26 == (is_call ? BL : B);
}

static uintptr_t slot_of_stub(const code_t *code, uintptr_t at)
{
    const uint32_t bti_c = 0xD503245F, adrp_x16 = 0x90000010, ldr_x17_from_x16 = 0xF9400211;
    at += read_code(code, at, 4) == bti_c ? 4 : 0;
    uint32_t page = read_code(code, at, 4), load = read_code(code, at + 4, 4);
    if ((page & 0x9F00001F) != adrp_x16 || (load & 0xFFC003FF) != ldr_x17_from_x16)
        return 0;
    uintptr_t pages = extend_sign((page >> 5 & 0x7FFFF) << 2 | (page >> 29 & 3), 21);
    return (at & ~(uintptr_t)0xFFF) + (pages << 12) + (uintptr_t)8 * (load >> 10 & 0xFFF);
}

static bool read_choice(const code_t *code, uintptr_t back, uintptr_t next[2])
{
    (void)code, (void)back, (void)next;
    return false;
}

#endif

/* ---- Where a branch leads ---- */

static bool read_call_before(const code_t *code, uintptr_t back, branch_t *call)
{
    for (uintptr_t size = SHORTEST_CALL; size <= LONGEST_BRANCH; size++)
        if (read_branch(code, back - size, true, call) && call->end == back)
            return true;
    return false;
}

static bool find_import(const code_t *code, const branch_t *branch, import_t *import)
{
    uintptr_t slot = branch->slot ? branch->slot : slot_of_stub(code, branch->target);
    if (!object_contains(&code->object, (const void *)slot))
        return false;
    for (size_t at = 0; object_next_import(&code->object, &at, import);)
        if ((uintptr_t)import->slot == slot)
            return true;
    return false;
}

static bool is_named(const char *name, const char *patterns)
{
    char stem[128], pattern[128];
    size_t length = strlen(name);
    if (length >= sizeof stem)
        return false;
    const char *binding = strcasestr(name, "_f08");
    length = binding ? (size_t)(binding - name) : length;
    while (length && name[length - 1] == '_')
        length--;
    *(char *)mempcpy(stem, name, length) = '\0';
    for (; (length = strcspn(patterns, " ")) && length < sizeof pattern;
         patterns += length + (patterns[length] == ' ')) {
        *(char *)mempcpy(pattern, patterns, length) = '\0';
        if (fnmatch(pattern, stem, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* ---- The calls into libgomp that have no line ---- */

/* Moves on, by `step` at a time, to the nearest call of `callee` in the same function. */
static bool seek_call(const code_t *code, branch_t *call, intptr_t step, const char *callee)
{
    uintptr_t start, end;
    import_t import;
    if (!object_function_extent(&code->object, call->start, &start, &end))
        return false;
    for (uintptr_t at = call->start + (uintptr_t)step; at - start < end - start;
         at += (uintptr_t)step)
        if (read_branch(code, at, true, call) && find_import(code, call, &import) &&
            is_named(import.name, callee))
            return true;
    return false;
}

/* The first statement of the `single` whose other threads go straight to this barrier, or 0. */
static uintptr_t single_ended_by(const code_t *code, const branch_t *barrier)
{
    uintptr_t next[2];
    for (intptr_t step = -STEP; step <= STEP; step += (intptr_t)2 * STEP)
        for (branch_t call = *barrier; seek_call(code, &call, step, "GOMP_single_start");)
            if (read_choice(code, call.end, next) && next[false] == barrier->start)
                return next[true];
    return 0;
}

static point_t point_of(const code_t *code, const branch_t *call, const char *name)
{
    uintptr_t next[2], body;
    branch_t start = *call;
    if (is_named(name, "GOMP_parallel* GOMP_task GOMP_taskloop*"))
        return (point_t){POINT_PASSES_BODY, call->end, 0};
    if (is_named(name, "GOMP_ordered_start"))
        return (point_t){POINT_BEFORE_BODY, call->end, call->end};
    if (is_named(name, "GOMP_single_start GOMP_sections*_start") &&
        read_choice(code, call->end, next))
        return (point_t){POINT_BEFORE_BODY, call->end, next[true]};
    if (is_named(name, "GOMP_sections_end*") &&
        seek_call(code, &start, -STEP, "GOMP_sections*_start") &&
        read_choice(code, start.end, next))
        return (point_t){POINT_BEFORE_BODY, start.end, next[true]};
    if (is_named(name, "GOMP_barrier*") && (body = single_ended_by(code, call)))
        return (point_t){POINT_BEFORE_BODY, call->end, body};
    if (is_named(name, "GOMP_barrier* GOMP_loop_* GOMP_s* GOMP_task*"))
        return (point_t){POINT_AFTER_BODY, call->end, 0};
    return (point_t){POINT_CALL, call->end, 0};
}

/* ---- Tail calls ---- */

typedef struct {
    const char *callee;
    calls_t found;
    size_t nb_functions;
    uintptr_t functions[MAX_FUNCTIONS]; /* that have been searched, or are still to be */
} search_t;

static void add_function(search_t *search, uintptr_t entry)
{
    for (size_t i = 0; i < search->nb_functions; i++)
        if (search->functions[i] == entry)
            return;
    if (search->nb_functions < MAX_FUNCTIONS)
        search->functions[search->nb_functions++] = entry;
}

/* Returns whether the branch leads to the callee; if not, the function that it leads to is to be
 * searched. The runtime's calls of its own functions are not the program's. */
static bool follow(search_t *search, const code_t *code, const branch_t *branch, import_t *import)
{
    uintptr_t start, end;
    if (find_import(code, branch, import)) {
        if (is_named(import->name, search->callee))
            return import->is_undefined;
        add_function(search, (uintptr_t)__atomic_load_n(import->slot, __ATOMIC_RELAXED));
    } else if (object_function_extent(&code->object, branch->target, &start, &end) &&
               start == branch->target) {
        add_function(search, start);
    }
    return false;
}

static void search_function(search_t *search, uintptr_t entry)
{
    code_t code;
    uintptr_t start, end;
    branch_t jump;
    import_t import;
    calls_t *found = &search->found;
    if (!open_code(entry, &code) || !object_function_extent(&code.object, entry, &start, &end) ||
        start != entry)
        return;
    for (uintptr_t at = start; at < end && found->count < MAX_TAIL_CALLS; at += STEP)
        if (read_branch(&code, at, false, &jump) && jump.target - start >= end - start &&
            follow(search, &code, &jump, &import)) {
            found->function = found->count ? found->function : entry;
            found->points[found->count++] = point_of(&code, &jump, import.name);
        }
}

calls_t calls_find(uintptr_t address, bool is_entry, const char *callee)
{
    search_t search = {.callee = callee};
    point_t given = {is_entry ? POINT_ENTRY : POINT_CALL, address, 0};
    code_t code;
    branch_t call;
    import_t import;
    if (is_entry) {
        add_function(&search, address);
    } else if (open_code(address, &code) && read_call_before(&code, address, &call)) {
        follow(&search, &code, &call, &import);
        if (find_import(&code, &call, &import))
            given = point_of(&code, &call, import.name);
    }
    for (size_t i = 0; *callee && i < search.nb_functions; i++)
        search_function(&search, search.functions[i]);
    return search.found.count ? search.found : (calls_t){.count = 1, .points = {given}};
}
