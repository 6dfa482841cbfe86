/* The sink of libittnotify_refcol.so: writes each event at once, as a line of text or as JSON. */
#include "recorder/sink.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/c_locale.h"
#include "base/parse.h"
#include "format/pause.h"
#include "lines/text_line.h"
#include "os/aside.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/module.h"
#include "os/pages.h"
#include "os/warn.h"
#include "recorder/emit.h"
#include "recorder/print.h"
#include "refcol/append.h"
#include "refcol/trace.h"

struct writer {
    struct appender appender;
    struct tracer tracer;
};

const size_t sink_thread_size = sizeof(struct writer);
const bool sink_has_lanes = false;

static bool json, chosen;
static uint32_t pid;
static uint32_t *pause_word; /* shared with forked children */
static bool owns_pause_word;

static struct writer *writer_of(struct thread *thread)
{
    return (struct writer *)thread->sink;
}

static void recover(struct thread *victim)
{
    append_recover(victim ? &writer_of(victim)->appender : nullptr);
    if (!trace_is_torn())
        return;
    LIST_EACH (link, threads_all())
        trace_thread_forget(&writer_of(CONTAINER_OF(link, struct thread, link))->tracer);
    trace_start();
}

__attribute__((constructor)) static void load(void)
{
    const char *wish = process_variable("INTEL_LIBITTNOTIFY_GEN_JSON");
    chosen = !wish || parse_switch(wish, &json);
    clock_learn_zone();
    c_locale(); /* made now, and not in a signal handler */
    guard_on_abandon(recover);
}

uint32_t *sink_own_pause_word(void)
{
    uint32_t *word = owns_pause_word ? nullptr : pages_get_shared(sizeof *word);
    if (word) {
        pause_word = word;
        owns_pause_word = true;
    }
    return pause_word;
}

/* The drop-in is only ever loaded by a static part. */
void sink_connect(void)
{
}

void sink_start(void)
{
    pid = process_id();
    owns_pause_word = false;
    recording_obey(pause_word ? pause_word : sink_own_pause_word());
    append_start(json);
    if (json)
        trace_start();
    if (json && clock_counter_is_trusted())
        quick_clock_enable();
    if (!chosen)
        warn_once("INTEL_LIBITTNOTIFY_GEN_JSON is neither true nor false; writing the text log");
}

void sink_settle(bool last)
{
    append_settle(last);
}

void sink_thread_start(struct thread *thread)
{
    writer_of(thread)->tracer.own.tid = thread->tid;
}

void sink_thread_end(struct thread *thread)
{
    append_thread_end(&writer_of(thread)->appender);
    trace_thread_end(&writer_of(thread)->tracer);
}

static char symbol[4 * KIB];

static bool find_symbol(void *function)
{
    static char path[PATH_MAX];
    const struct place_key *key = function;
    module_path(&(struct module){(const char *)(key + 1), .bias = (uintptr_t)key->address - key->offset},
                path);
    const char *slash = strrchr(path, '/');
    if (!module_file_symbol(path, key->offset, symbol, sizeof symbol))
        snprintf(symbol, sizeof symbol, "%.255s+0x%" PRIx64, slash ? slash + 1 : path, key->offset);
    return true;
}

bool sink_names_variables(void)
{
    return false;
}

/* A function's handle holds the text to show for it. */
void sink_define(struct name *name)
{
    if (name->class != NAME_FUNCTION)
        return;
    run_aside(find_symbol, (void *)name->text.data);
    const struct name *shown = names_add_guarded(NAME_TEXT, text_of(symbol), nullptr, nullptr);
    *(struct text *)name->handle = shown ? shown->text : no_text;
}

static const struct text *text_of_name(const struct name *name)
{
    return !name                                  ? &no_text
           : likely(name->class != NAME_FUNCTION) ? &name->text
                                                  : (const struct text *)name->handle;
}

/* Code outside any module has only an address to go by. */
static COLD const struct text *address_text(uint64_t address)
{
    char digits[NUMBER_ROOM];
    return text_of_name(names_add(NAME_TEXT, hex_text(digits, address), nullptr, nullptr));
}

static ALWAYS_INLINE struct entry entry_of(const struct thread *thread, const struct event *event,
                                           uint64_t time)
{
    return (struct entry){event,
                          (int64_t)time,
                          .pid = pid,
                          .tid = thread->tid,
                          .domain = text_of_name(names_domain(event->domain)),
                          .name = text_of_name(names_string(event->name)),
                          .label = &no_text};
}

static NOINLINE void write_in_full(struct thread *thread, struct draft *draft, const struct event *event)
{
    struct writer *writer = writer_of(thread);
    uint64_t now = clock_monotonic();
    struct entry entry = entry_of(thread, event, event->at_ns ? event->at_ns : event->at ? event->at : now);
    entry.since = (int64_t)event->since;
    entry.label = text_of_name(names_string(event->label));
    if (event->address && event_info(event)->action == DO_PUSH)
        entry.name = address_text(event->address);

    if (event->data.length + event->more.length > EVENT_DATA_LIMIT)
        draft->failed = true;
    else if (json)
        trace_entry(&writer->tracer, &draft->out, &entry, draft != writer->appender.drafts);
    else if (event->type == REC_PROBLEM)
        text_message(&draft->out, "WARN", "itt_api_init", "", event->data);
    else
        text_line(&draft->out, &entry);
    draft_finish(&writer->appender, draft, json ? now : clock_rough(), event);
}

/* Tasks are most of all calls, so their whole way to the file is inlined here. */
__attribute__((flatten)) void sink_write(struct thread *thread, const struct event *event)
{
    struct writer *writer = writer_of(thread);
    struct draft *draft = draft_start(&writer->appender);
    if (unlikely(event->type != REC_TASK_BEGIN && event->type != REC_TASK_END)) {
        write_in_full(thread, draft, event);
        return;
    }
    uint64_t now = json ? quick_clock_read(&draft->clock) : clock_rough(); /* the text log has no times */
    struct entry entry = entry_of(thread, event, now);
    if (!json)
        text_line(&draft->out, &entry);
    else if (unlikely(!trace_plain_task(&writer->tracer, &draft->out, &entry))) {
        write_in_full(thread, draft, event);
        return;
    }
    draft_finish(&writer->appender, draft, now, event);
}

void sink_tally(const struct thread *, enum tally tally)
{
    if (tally == TALLY_LOST)
        append_count_lost();
}

uint64_t sink_clock(void)
{
    return clock_monotonic();
}

bool sink_keeps_log(void)
{
    return !json;
}

/* These lines are about handles and mistakes, so one that finds no room is not a lost event. */
void sink_log(const char *level, const char *function, const char *prefix, const char *format,
              va_list arguments)
{
    struct thread *thread = locals.guarded ? nullptr : thread_current();
    struct printed message;
    if (!thread || !print_start(&message, format, arguments))
        return;
    struct appender *appender = &writer_of(thread)->appender;
    struct draft *draft = draft_start(appender);
    text_message(&draft->out, level, function, prefix, message.text);
    draft_finish(appender, draft, clock_rough(), nullptr);
    print_finish(&message);
}
