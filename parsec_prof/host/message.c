/* The last error of each thread, and the route that warnings take. */
#include "parsec_prof/host/message.h"

#include "base/text/safe_text.h"
#include "base/threads/thread.h"
#include "parsec_prof/host/lock.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* The text is on the heap: a library that is loaded late has little thread-local storage. */
static pthread_key_t error_key;
static pthread_once_t error_once = PTHREAD_ONCE_INIT;
static bool has_error_key;
static PP_THREAD_LOCAL bool error_text_lost;

static parsec_prof_warning_fn *warning_handler;
static void *warning_context;

static void make_error_key(void)
{
    has_error_key = pthread_key_create(&error_key, free) == 0;
}

static char *error_text(bool create)
{
    pthread_once(&error_once, make_error_key);
    if (!has_error_key)
        return NULL;
    char *text = pthread_getspecific(error_key);
    if (text || !create)
        return text;
    text = malloc(PP_MESSAGE_SIZE);
    if (text && pthread_setspecific(error_key, text) != 0) {
        free(text);
        return NULL;
    }
    return text;
}

int pp_fail(int code, const char *format, ...)
{
    PP_KEEP_ERRNO;
    char message[PP_MESSAGE_SIZE]; /* an argument may be the last error itself */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char *text = error_text(true);
    error_text_lost = !text;
    if (text)
        pp_safe_text(text, PP_MESSAGE_SIZE, message);
    return -code;
}

const char *parsec_prof_last_error(void)
{
    PP_KEEP_ERRNO;
    const char *text = error_text(false);
    if (error_text_lost)
        return "out of memory";
    return text ? text : "";
}

const char *pp_strerror(int code)
{
    static char unknown[32]; /* only written for a number that is no errno value */
    return strerror_r(code, unknown, sizeof unknown);
}

void parsec_prof_set_warning_handler(parsec_prof_warning_fn *handler, void *context)
{
    pp_lock(PP_LOCK_WARNINGS);
    warning_handler = handler;
    warning_context = context;
    pp_unlock(PP_LOCK_WARNINGS);
}

static void print_warning(char *message)
{
    static char prefix[] = "parsec_prof: ", end[] = "\n";
    const struct iovec line[] = {{prefix, strlen(prefix)}, {message, strlen(message)}, {end, 1}};
    sigset_t before;
    pp_block_signals(&before);
    pp_restore_signals(&before, writev(STDERR_FILENO, line, 3) < 0 ? errno : 0);
}

/* The text may quote names from the host, which must not reach a terminal as they are. */
static void deliver_warning(const char *text)
{
    char message[PP_MESSAGE_SIZE];
    pp_safe_text(message, sizeof message, text);
    pp_lock(PP_LOCK_WARNINGS);
    parsec_prof_warning_fn *handler = warning_handler;
    void *context = warning_context;
    pp_unlock(PP_LOCK_WARNINGS);
    if (handler)
        handler(message, context);
    else
        print_warning(message);
}

void parsec_prof_warn(const char *format, ...)
{
    PP_KEEP_ERRNO;
    if (!format)
        return;
    char text[PP_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    deliver_warning(text);
}
