/* Where events end up. A library links one sink: the recording of store/, or the log of refcol/.
 * Calls marked [guard] are made under the guard. The others may come from a signal handler. */
#pragma once

#include <stdarg.h>

#include "format/event.h"
#include "format/layout.h"
#include "recorder/guest.h"
#include "recorder/names.h"

extern const size_t sink_thread_size;
/* If so, a fork must wipe the memory that they are in. */
extern const bool sink_has_lanes;

/* [guard] Once in each process image. In a forked child, the sink's variables still hold the parent's. */
void sink_start(void);
/* [guard] The process is exiting: tidy the file. More events may come, even after the `last` call. */
void sink_settle(bool last);
/* [guard] */
void sink_thread_start(struct thread *thread);
/* [guard] The thread is gone. */
void sink_thread_end(struct thread *thread);
/* [guard] A name has got its id. */
void sink_define(struct name *name);
/* [guard] The program has ITT in it, so its pauses are to reach the children that it starts from now on. */
void sink_connect(void);
/* [guard] A pause word that nobody but this process and its children obeys, or NULL. */
uint32_t *sink_own_pause_word(void);

/* Stores the event, or counts it as lost. May change errno. */
void sink_write(struct thread *thread, const struct event *event);
/* `thread` may be NULL. */
void sink_tally(const struct thread *thread, enum tally tally);
/* Whether a NAME_VARIABLE has a use here, and can be made without the loader's lock. */
bool sink_names_variables(void);
/* The clock of an event's `at` and `since`. */
uint64_t sink_clock(void);

/* The next four are for the sampler, which the drop-in lacks. */

/* The CPU time that this process has accounted for, which outlasts exec. */
uint64_t sink_cpu_counted(void);
void sink_set_cpu_counted(uint64_t ns);
/* [guard] The process is about to change its user or root folder. Its later children are to record too. */
void sink_keep_access(void);
/* From now on no file may be opened, and unless `may_map`, no more of it mapped. */
void sink_confine(bool may_map);

/* Whether the sink keeps a log of calls, and so has a use for sink_log(). */
bool sink_keeps_log(void);
void sink_log(const char *level, const char *function, const char *prefix, const char *format,
              va_list arguments);
