#include "sources/itt/log.h"

#include <errno.h>

#include "recorder/emit.h"

void log_call(const char *level, const char *function, const char *prefix, const char *format, ...)
{
    int error = errno;
    va_list arguments;
    va_start(arguments, format);
    sink_log(level, function, prefix, format, arguments);
    va_end(arguments);
    errno = error;
}

void log_odd_call(const char *function, const char *message)
{
    emit_tally(TALLY_ODD);
    if (sink_keeps_log())
        log_call("WARN", function, "", "%s", message);
}
