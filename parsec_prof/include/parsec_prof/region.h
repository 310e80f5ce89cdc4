/* Regions: nested annotations by name. They need no set-up call: in a process that has not
 * initialised the recorder, the first region does what parsec_prof_pins_init() does, and exit()
 * completes the trace.
 *
 * A region ends on the thread where it began, unless its task is suspended and resumes elsewhere:
 * it then follows the task. Filters and the budget apply, and modules see what the filters keep.
 * Any thread may make these calls, but no signal handler. Names are copied, and handles last as
 * long as the process.
 *
 * A begin or an end returns 0 if it was recorded, PARSEC_PROF_SKIPPED if it was not to be, and
 * otherwise a negative errno value. Whatever a begin returns, call its end.
 *
 * Names that end in an underscore are private. */
#ifdef PARSEC_PROF_DISABLE
#include <parsec_prof/idle.h>
#endif

#ifndef PARSEC_PROF_REGION_H
#define PARSEC_PROF_REGION_H

#include <parsec_prof/record.h>

PARSEC_PROF_BEGIN_DECLS

#define PARSEC_PROF_MAX_REGION_DEPTH 1048576 /* on one thread; deeper ones are skipped */

/* Private: use parsec_prof_regions_are_on(). */
PARSEC_PROF_DATA int parsec_prof_regions_on;

/* False once the first region has found neither a trace nor a module, until one starts. */
static inline int parsec_prof_regions_are_on(void)
{
    return PARSEC_PROF_HINT(parsec_prof_regions_on) != 0;
}

/* What the inline functions below call, and what other languages bind to. A name has `length`
 * bytes, and needs no terminator. */
PARSEC_PROF_HOT_API int parsec_prof_region_push(int region);
PARSEC_PROF_HOT_API int parsec_prof_region_pop(int region);
PARSEC_PROF_HOT_API int parsec_prof_region_push_name(const char *name, size_t length);
PARSEC_PROF_HOT_API int parsec_prof_region_pop_name(const char *name, size_t length);
PARSEC_PROF_HOT_API int parsec_prof_region_find(const char *name, size_t length);

/* A begin for a caller whose end cannot be mismatched. It returns the region to end, or 0 if there
 * is nothing to end, which spares a region that is not recorded its second call. */
PARSEC_PROF_HOT_API int parsec_prof_region_push_scope(int region);

/* ---- By name: any text, which is looked up on each call ---- */

static inline int parsec_prof_region_begin(const char *name)
{
    if (!parsec_prof_regions_are_on())
        return PARSEC_PROF_SKIPPED;
    return parsec_prof_region_push_name(name, name ? __builtin_strlen(name) : 0);
}

/* An end that does not match the innermost open region gets one warning that names both, and
 * returns -EINVAL. If it matches one further out, it ends that one and those inside it. */
static inline int parsec_prof_region_end(const char *name)
{
    if (!parsec_prof_regions_are_on())
        return PARSEC_PROF_SKIPPED;
    return parsec_prof_region_pop_name(name, name ? __builtin_strlen(name) : 0);
}

/* ---- By handle ---- */

typedef struct parsec_prof_region_spec {
    size_t size; /* sizeof(parsec_prof_region_spec_t) */
    const char *name;
    const char *mangled; /* NULL, or the symbol, for the MANGLED patterns of a filter file */
    const char *file;    /* NULL, or the source file, for its SCOREP_FILE_NAMES section */
} parsec_prof_region_spec_t;

/* Defines a region, and returns its handle: the key of its type, which is positive. A name is one
 * region, and its first definition is the one that the filters judge. -EAGAIN means that the
 * recorder itself is running on this thread, as when it calls an instrumented malloc(), or that
 * another thread is still starting it. */
PARSEC_PROF_API int parsec_prof_region_define(const parsec_prof_region_spec_t *spec);

static inline int parsec_prof_region(const char *name)
{
    return parsec_prof_region_find(name, name ? __builtin_strlen(name) : 0);
}

static inline int parsec_prof_region_enter(int region)
{
    return parsec_prof_regions_are_on() ? parsec_prof_region_push(region) : PARSEC_PROF_SKIPPED;
}

static inline int parsec_prof_region_leave(int region)
{
    return parsec_prof_regions_are_on() ? parsec_prof_region_pop(region) : PARSEC_PROF_SKIPPED;
}

/* Whether the filter in force leaves a region out wherever it runs, and no module is to be told of
 * it. The caller may then skip both its begin and its end. */
PARSEC_PROF_API int parsec_prof_region_is_ignored(int region);

/* ---- For fibers that are not tasks ---- */

/* The number of regions that are open on this thread. */
PARSEC_PROF_API unsigned parsec_prof_regions_depth(void);

/* Suspends this thread's regions beyond the first `depth`, and keeps them under `fiber`, which is
 * any number. They replace what was kept under it, so UINT_MAX as the depth only discards that. */
PARSEC_PROF_API void parsec_prof_regions_suspend(uint64_t fiber, unsigned depth);

/* Resumes on this thread the regions that are kept under `fiber`, if there are any. */
PARSEC_PROF_API void parsec_prof_regions_resume(uint64_t fiber);

/* ---- By literal: each call site keeps its handle ---- */

/* NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes through it. */
static inline int parsec_prof_region_at_(int *site, const char *name)
{
    /* Relaxed: the library orders the definition behind a handle itself. */
    int region = __atomic_load_n(site, __ATOMIC_RELAXED);
    if (__builtin_expect(region <= 0, 0)) {
        region = parsec_prof_region(name);
        __atomic_store_n(site, region, __ATOMIC_RELAXED);
    }
    return region;
}

#define PARSEC_PROF_AT_SITE_(call, name)                                                           \
    do {                                                                                           \
        static int parsec_prof_site_;                                                              \
        if (parsec_prof_regions_are_on())                                                          \
            call(parsec_prof_region_at_(&parsec_prof_site_, name));                                \
    } while (0)

#define PARSEC_PROF_REGION_BEGIN(literal) PARSEC_PROF_AT_SITE_(parsec_prof_region_push, "" literal)
#define PARSEC_PROF_REGION_END(literal) PARSEC_PROF_AT_SITE_(parsec_prof_region_pop, "" literal)

/* Private: this thread's counts of throttled spans, by region. While a tally's `epoch` is the value
 * of parsec_prof_regions_on, all that a scope has to do is to count itself, for less than a call.
 * Programs have this layout compiled in, but it binds no library: one that leaves the pointer NULL
 * is called for every scope. */
typedef struct parsec_prof_scope_tally {
    uint64_t count;
    int32_t epoch;
    uint32_t reserved;
} parsec_prof_scope_tally_t;

PARSEC_PROF_DATA __thread parsec_prof_scope_tally_t *parsec_prof_scope_tallies
    __attribute__((tls_model("initial-exec")));

/* A compiler may keep a thread's address across a call in which a fiber moves to another
 * thread, so it is read in assembly. Elsewhere the library counts. */
static inline int parsec_prof_scope_counts_(int region, int epoch)
{
#if defined(__x86_64__) && defined(__LP64__) && defined(__GLIBC__) && !defined(PARSEC_PROF_DISABLE)
    parsec_prof_scope_tally_t *tallies;
    __asm__ __volatile__("{movq parsec_prof_scope_tallies@gottpoff(%%rip), %0; movq %%fs:(%0), %0"
                         "|mov %0, parsec_prof_scope_tallies@gottpoff[rip]; mov %0, fs:[%0]}"
                         : "=r"(tallies));
    if (tallies && region > 0 && tallies[region].epoch == epoch) {
        uint64_t *count = &tallies[region].count;
        __atomic_store_n(count, __atomic_load_n(count, __ATOMIC_RELAXED) + 1, __ATOMIC_RELAXED);
        return 1;
    }
#endif
    (void)region, (void)epoch;
    return 0;
}

/* A scope's variable is its region, or 0 if it began none. */
static inline int parsec_prof_scope_begin_(int *site, const char *name)
{
    int epoch = PARSEC_PROF_HINT(parsec_prof_regions_on);
    if (!epoch)
        return 0;
    int region = parsec_prof_region_at_(site, name);
    return parsec_prof_scope_counts_(region, epoch) ? 0 : parsec_prof_region_push_scope(region);
}

static inline void parsec_prof_scope_end_(const int *scope)
{
    if (*scope)
        parsec_prof_region_pop(*scope);
}

#define PARSEC_PROF_SCOPE_AS_(name, number)                                                        \
    static int parsec_prof_site_##number;                                                          \
    const int parsec_prof_scope_##number                                                           \
        __attribute__((cleanup(parsec_prof_scope_end_), unused)) =                                 \
            parsec_prof_scope_begin_(&parsec_prof_site_##number, name)
#define PARSEC_PROF_SCOPE_(name, number) PARSEC_PROF_SCOPE_AS_(name, number)

/* A region from here to the end of the block, however it is left: also by an exception. */
#define PARSEC_PROF_REGION(literal) PARSEC_PROF_SCOPE_("" literal, __COUNTER__)
#define PARSEC_PROF_FUNCTION() PARSEC_PROF_SCOPE_(__func__, __COUNTER__)

PARSEC_PROF_END_DECLS

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
namespace parsec_prof
{

/* A region for the life of the object. Its name can be made at run time. */
class region_guard
{
  public:
    explicit region_guard(const char *name) : region_guard(name, name ? __builtin_strlen(name) : 0)
    {
    }

    /* From a std::string or a std::string_view. */
    template <class Text, class = decltype(static_cast<const Text *>(nullptr)->data())>
    explicit region_guard(const Text &name) : region_guard(name.data(), name.size())
    {
    }

    region_guard(const char *name, size_t length)
        : region(parsec_prof_regions_are_on()
                     ? parsec_prof_region_push_scope(parsec_prof_region_find(name, length))
                     : 0)
    {
    }

    region_guard(const region_guard &) = delete;
    region_guard &operator=(const region_guard &) = delete;

    ~region_guard()
    {
        parsec_prof_scope_end_(&region);
    }

  private:
    const int region;
};

} // namespace parsec_prof
}
#endif

#endif
