/* Giving up, and allocations that do so when they fail. */
#include "tools/tables/fail.h"

#include "base/files/file.h"
#include "tools/cli/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail(const char *format, ...)
{
    char text[8192];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    pp_complain("%s", text);
    exit(PP_EXIT_FAILED);
}

int need_temp_file(const char *folder, int status)
{
    if (status < 0)
        fail(PP_TEMP_FAILURE(folder, status));
    return status;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    need_memory(memory);
    return memory;
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    need_memory(length >= 0);
    return text;
}
