/* Reads the machine code of the loaded objects, to find the instruction whose line in the source is
 * that of a call. A call that ends its function is a jump, and leaves no return address of its own.
 * Debug information would not do for this: Clang describes no call into an OpenMP runtime. The code
 * of x86-64 and AArch64 is understood; elsewhere, the address that is given is the answer. */
#ifndef PP_BASE_SYMBOLS_CALLS_H
#define PP_BASE_SYMBOLS_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How the line follows from an address. GCC gives many of its calls into libgomp no line, so they
 * seem to have that of the code before them. */
typedef enum {
    POINT_ENTRY,       /* the address is a function's entry */
    POINT_CALL,        /* it follows a call or jump that has its own line, as for the rest */
    POINT_PASSES_BODY, /* the line is that of the outlined function which the call passes */
    POINT_AFTER_BODY, /* it is that of the code before the call, or of the call that inlined this */
    POINT_BEFORE_BODY /* it is that of the construct's first statement, which begins at `body` */
} point_kind_t;

typedef struct {
    point_kind_t kind;
    uintptr_t address, body;
} point_t;

enum { MAX_TAIL_CALLS = 8 };

typedef struct {
    size_t count; /* at least 1. If there are more, any of them may have been the call */
    point_t points[MAX_TAIL_CALLS];
    uintptr_t function; /* the entry of the one that has the first point, if there are several */
} calls_t;

/* Finds a call of `callee`, given its return address, or if `is_entry`, the function that it ended.
 * `callee` has one or more names of imported functions, with spaces between them. They may contain
 * `*`, and match in any case and with the suffixes of Fortran's bindings. */
calls_t calls_find(uintptr_t address, bool is_entry, const char *callee);

#endif
