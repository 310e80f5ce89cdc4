/* Event types, and the strings that payloads refer to. Both last as long as the process, and can be
 * defined whether or not a trace is being recorded. */
#ifdef PARSEC_PROF_DISABLE
#include <parsec_prof/idle.h>
#endif

#ifndef PARSEC_PROF_TYPE_H
#define PARSEC_PROF_TYPE_H

#include <parsec_prof/base.h>

PARSEC_PROF_BEGIN_DECLS

#define PARSEC_PROF_MAX_TYPES 262143
#define PARSEC_PROF_MAX_NAME 4095 /* bytes in a type's or stream's name, a key or a string */
#define PARSEC_PROF_MAX_FIELDS 128
#define PARSEC_PROF_MAX_FIELD_NAME 127
#define PARSEC_PROF_MAX_PAYLOAD 65536
#define PARSEC_PROF_MAX_STRINGS 16777215
#define PARSEC_PROF_MAX_INFORMATION 16777215 /* bytes in one value */

/* What time spent in a type's spans means. The numbers are stored in traces. */
typedef enum parsec_prof_role {
    PARSEC_PROF_ROLE_NONE = 0,
    PARSEC_PROF_ROLE_TASK = 1,
    PARSEC_PROF_ROLE_REGION = 2,
    PARSEC_PROF_ROLE_RUNTIME = 3,
    PARSEC_PROF_ROLE_WAIT = 4,
    PARSEC_PROF_ROLE_COMMUNICATION = 5,
    PARSEC_PROF_ROLE_TRANSFER = 6,
    PARSEC_PROF_ROLE_RESOURCE = 7,
    PARSEC_PROF_ROLE_COUNTERS = 8 /* a set for parsec_prof_counters(): int64_t fields only */
} parsec_prof_role_t;

/* Defines a type and returns its key, which is positive. `fields` is NULL, or describes the payload
 * as `name{type};name{type}`, laid out as a C struct. Field types are int8_t to uint64_t, the C
 * integer types, float, double, char[N] and string (a parsec_prof_string_t).
 * The same definition gives the same key again; a known name with another payload or role is
 * refused with -EEXIST. */
PARSEC_PROF_API int parsec_prof_type(const char *name, parsec_prof_role_t role, const char *fields);

enum {
    /* Follow PaRSEC's rules: the role is implied by the name, fields may be packed or malformed,
     * and one name can have several definitions. */
    PARSEC_PROF_TYPE_PARSEC = 1,
    /* Its spans shut the runtime down: for reports, the tasks around one end when it begins. */
    PARSEC_PROF_TYPE_SHUTDOWN = 4,
    /* Its spans start the runtime, and are no part of the elapsed time. */
    PARSEC_PROF_TYPE_STARTUP = 8,
    /* Its spans are calls that the program makes, so their thread runs own code between them. */
    PARSEC_PROF_TYPE_CALL = 16,
    /* Its spans are the profiler's own work. */
    PARSEC_PROF_TYPE_PROFILER = 32,
    /* The call only starts an operation, which a call of the next kind completes. */
    PARSEC_PROF_TYPE_NONBLOCKING = 64,
    PARSEC_PROF_TYPE_COMPLETES = 128
};

/* What a type's spans are to the diagnosis. Or at most one of these into its flags. The fields that
 * go with them are in docs/embedding.md. The numbers are stored in traces. */
enum {
    PARSEC_PROF_KIND_MASK = 0xFF00,
    /* Tasks that stand for a thread's own code: outside any team, and as a member of one. */
    PARSEC_PROF_KIND_THREAD = 0x100,
    PARSEC_PROF_KIND_MEMBER = 0x200,
    /* Regions in a member's code: its share of a loop, and code that only one member runs. */
    PARSEC_PROF_KIND_LOOP = 0x300,
    PARSEC_PROF_KIND_SECTION = 0x400,
    /* A wait for a lock. */
    PARSEC_PROF_KIND_LOCK = 0x500,
    /* Meetings of a team's threads. A join is the last one. */
    PARSEC_PROF_KIND_BARRIER = 0x600,
    PARSEC_PROF_KIND_JOIN = 0x700,
    /* Meetings of a communicator's ranks, by who waits for whom. */
    PARSEC_PROF_KIND_ALL_TO_ALL = 0x800,
    PARSEC_PROF_KIND_FROM_ROOT = 0x900,
    PARSEC_PROF_KIND_TO_ROOT = 0xA00,
    PARSEC_PROF_KIND_PREFIX = 0xB00,
    PARSEC_PROF_KIND_NEIGHBOURS = 0xC00,
    /* A mark: in that communicator, this rank receives from the neighbour `peer`. */
    PARSEC_PROF_KIND_NEIGHBOUR = 0xD00,
    /* A call that waits for a message, which one of the next calls receives. */
    PARSEC_PROF_KIND_PROBE = 0xE00,
    /* A mark: this rank is at `position` among the `members` of that communicator. */
    PARSEC_PROF_KIND_MEMBERSHIP = 0xF00
};

typedef struct parsec_prof_type_spec {
    size_t size; /* sizeof(parsec_prof_type_spec_t) */
    const char *name;
    const char *color; /* text that ends in six hex digits, as "#1F77B4"; NULL picks one */
    const char *fields;
    size_t payload_size; /* 0: that of the struct which `fields` describes */
    parsec_prof_role_t role;
    unsigned flags;
} parsec_prof_type_spec_t;

/* parsec_prof_type() with every option. */
PARSEC_PROF_API int parsec_prof_type_define(const parsec_prof_type_spec_t *spec);

/* The value of a `string` field. 0 is the empty string. */
typedef int32_t parsec_prof_string_t;

/* Stores a text once and returns its handle, or a negative error. It takes a lock: keep handles. */
PARSEC_PROF_API parsec_prof_string_t parsec_prof_string(const char *text);

PARSEC_PROF_END_DECLS

#endif
