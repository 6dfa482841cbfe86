/* Lines for the drop-in's text log, from a function that serves a slot. Each takes a printf format.
 * They write nothing in libittprof.so or in JSON mode, and their arguments are then not evaluated. */
#pragma once

#include "recorder/sink.h"

void log_call(const char *level, const char *function, const char *prefix, const char *format, ...) PRINTF(4);

#define LOG_FUNC_CALL(level, prefix, ...) \
    (unlikely(sink_keeps_log()) ? log_call(level, __func__, prefix, __VA_ARGS__) : (void)0)

#define LOG_FUNC_CALL_INFO(...) LOG_FUNC_CALL("INFO", "function args: ", __VA_ARGS__)
#define LOG_FUNC_CALL_WARN(...) LOG_FUNC_CALL("WARN", "", __VA_ARGS__)
#define LOG_FUNC_CALL_ERROR(...) LOG_FUNC_CALL("ERROR", "", __VA_ARGS__)
#define LOG_FUNC_CALL_FATAL(...) LOG_FUNC_CALL("FATAL_ERROR", "", __VA_ARGS__)

/* A call with NULL or senseless arguments: counted, and a warning in the text log. */
void log_odd_call(const char *function, const char *message) COLD;
#define ODD_CALL(message) log_odd_call(__func__, message)
#define INCORRECT_CALL "Incorrect function call"
