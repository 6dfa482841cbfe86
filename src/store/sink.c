/* The sink of libittprof.so: gives each thread its lanes, and writes what the fast path could not. */
#include "recorder/sink.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "os/aside.h"
#include "os/bus.h"
#include "os/file.h"
#include "os/find_object.h"
#include "os/module.h"
#include "os/pages.h"
#include "os/process.h"
#include "recorder/emit.h"
#include "store/chunks.h"
#include "store/store.h"

/* A thread with this many busy lanes has left the oldest by a longjmp. */
enum { LANE_LIMIT = 8 };
enum { SPARE_LANE_LIMIT = 64 };

struct writer {
    struct stream stream;
    struct lane *lanes; /* the current one, then the others from the most recently used */
};

const size_t sink_thread_size = sizeof(struct writer);
const bool sink_has_lanes = true;

static struct stream names_stream;
static struct lane names_lane;
static struct lane *spare_lanes; /* of threads that are gone, with what is left of their blocks */
static size_t spare_count;
static struct lane *ending_lane; /* of a thread that is gone, while it is sealed */

static struct writer *writer_of(struct thread *thread)
{
    return (struct writer *)thread->sink;
}

static NOINLINE bool append(struct lane *lane, const struct event *event, uint64_t now)
{
    return lane_append(lane, event, MAX(now, lane->time), FORMS_ANY);
}

/* Under the guard. */
static bool append_anew(struct lane *lane, struct stream *stream, const struct event *event, uint64_t now)
{
    do {
        if (!lane_renew(lane, stream, event, now))
            return false;
        /* A span that begins here should not be charged for the new block. */
        if (event_counts(event))
            now = chunks_clock();
    } while (!append(lane, event, now));
    return true;
}

static void define(const struct event *event)
{
    uint64_t now = chunks_clock();
    if (!store_is_stopped() && !append(&names_lane, event, now))
        append_anew(&names_lane, &names_stream, event, now);
}

bool sink_names_variables(void)
{
    return _dl_find_object;
}

void sink_define(struct name *name)
{
    struct event event = {.type = name->class == NAME_DOMAIN ? REC_DOMAIN : REC_STRING,
                          .value = name->id,
                          .data = {name->text.data, MIN(name->text.length, EVENT_DATA_LIMIT)}};
    static char path[PATH_MAX];
    if (name->class == NAME_FUNCTION || name->class == NAME_VARIABLE) {
        const struct place_key *key = (const struct place_key *)name->text.data;
        struct module module = {.path = (const char *)(key + 1)};
        module_path(&module, path);
        event = (struct event){REC_FUNCTION,           .value = name->id,
                               .address = key->offset, .serial = key->build,
                               .data = text_of(path),  .variant = name->class == NAME_VARIABLE};
    }
    if (name->class == NAME_RECORD) {
        const unsigned char *record = (const unsigned char *)name->text.data;
        record_get(record, record + name->text.length, &event, &(uint64_t){0});
        event.value = name->id;
    }
    define(&event);
}

static bool read_arguments(void *text)
{
    struct text *arguments = text;
    arguments->length = process_arguments((char *)arguments->data, arguments->length);
    return true;
}

static void define_command(void)
{
    const size_t size = 64 * KIB;
    char *buffer = pages_get(size);
    struct text arguments = {buffer, size};
    if (!buffer)
        return;
    run_aside(read_arguments, &arguments);
    define(&(struct event){.type = REC_COMMAND, .data = arguments});
    pages_put(buffer, size);
}

static bool lane_holds(const struct lane *lane, const void *address)
{
    return lane && (uintptr_t)address - (uintptr_t)lane->block.start < lane->block.size;
}

static bool repair(const void *address)
{
    struct thread *thread = thread_known();
    bool in_block = locals.guarded && (lane_holds(&names_lane, address) || lane_holds(ending_lane, address));
    for (const struct lane *lane = thread ? writer_of(thread)->lanes : nullptr; lane; lane = lane->next)
        in_block |= lane_holds(lane, address);
    return store_repair(address, in_block);
}

void sink_start(void)
{
    names_stream = (struct stream){.thread = NAMES_THREAD};
    names_lane = (struct lane){};
    spare_lanes = ending_lane = nullptr;
    spare_count = 0;
    if (!store_open(chunks_start(), &names_lane.block))
        return;
    bus_catch(repair);
    define_command();
    for (uint32_t id = 1; names_domain(id); id++)
        sink_define(names_domain(id));
    for (uint32_t id = 1; names_string(id); id++)
        sink_define(names_string(id));
}

static struct lane *new_lane(void)
{
    struct lane *lane = spare_lanes;
    if (!lane)
        return memory_get(sizeof *lane);
    spare_lanes = lane->next;
    spare_count--;
    return lane;
}

/* The link to the main lane if that is free, or else to the first that is. Where all are busy it is the end
 * of the list, or at the limit the link to the oldest. */
static struct lane **find_free_lane(struct writer *writer)
{
    const struct lane *main_lane = writer->stream.main_lane;
    struct lane **link = &writer->lanes;
    if (main_lane && !main_lane->busy) {
        while (*link != main_lane)
            link = &(*link)->next;
    } else {
        for (int count = 1; *link && (*link)->busy && count < LANE_LIMIT; count++)
            link = &(*link)->next;
    }
    return link;
}

/* Makes a lane that no interrupted call is using the current one. NULL without memory. */
static struct lane *switch_lane(struct writer *writer)
{
    struct lane *current = writer->lanes, *main_lane = writer->stream.main_lane;
    /* A main lane that stays busy while a stand-in fills up has been left by a longjmp. */
    if (current && !current->busy && (!main_lane || main_lane->busy))
        writer->stream.main_lane = current;

    struct lane **link = find_free_lane(writer), *lane = *link;
    for (struct lane *passed = current; passed != lane; passed = passed->next)
        passed->limit = 0; /* its chunk is no longer the thread's last */
    if (lane)
        *link = lane->next;
    else if (!(lane = new_lane()))
        return nullptr;
    lane->next = writer->lanes;
    writer->lanes = lane;
    return lane;
}

/* Under the guard. */
static bool write_anew(struct thread *thread, const struct event *event, uint64_t now)
{
    struct writer *writer = writer_of(thread);
    struct lane *lane = switch_lane(writer);
    if (!lane) {
        store_stop(ENOMEM);
        return false;
    }
    thread->fast = chunks_use_counter() ? lane : nullptr;
    return append_anew(lane, &writer->stream, event, now);
}

static bool is_sample(const struct event *event)
{
    return (event->type == REC_SAMPLE && !(event->variant & SAMPLE_ADDITION)) || event->type == REC_BLOCK ||
           event->type == REC_TOUCH;
}

static NOINLINE bool write_event(struct thread *thread, const struct event *event)
{
    struct lane *lane = writer_of(thread)->lanes;
    bool is_free = lane && !lane->busy; /* before the time is read; see lane_append() */
    uint64_t now = chunks_clock();
    if (is_free && append(lane, event, now))
        return true;
    struct guard guard;
    if (!guard_enter(&guard))
        return false;
    threads_reap(1);
    bool written = write_anew(thread, event, now);
    guard_leave(&guard);
    return written;
}

void sink_write(struct thread *thread, const struct event *event)
{
    if (!store_is_stopped() && event->data.length + event->more.length <= EVENT_DATA_LIMIT &&
        write_event(thread, event))
        return;
    if (event_counts(event))
        store_tally(thread->serial, TALLY_LOST);
    else if (is_sample(event))
        store_tally(thread->serial, TALLY_LOST_SAMPLES);
}

void sink_thread_start(struct thread *thread)
{
    char name[16];
    writer_of(thread)->stream = (struct stream){.thread = thread->serial, .tid = thread->tid};
    if (!store_is_stopped())
        write_anew(thread,
                   &(struct event){.type = REC_THREAD_START,
                                   .data = store_is_confined() ? TEXT("") : thread_name(name)},
                   chunks_clock());
}

void sink_thread_end(struct thread *thread)
{
    for (struct lane *lane = writer_of(thread)->lanes, *next; lane; lane = next) {
        next = lane->next;
        STORE(ending_lane, lane, RELAXED);
        SIGNAL_FENCE();
        lane_seal(lane);
        STORE(ending_lane, nullptr, RELAXED);
        lane->busy = 0;
        if (spare_count < SPARE_LANE_LIMIT) {
            lane->next = spare_lanes;
            spare_lanes = lane;
            spare_count++;
        } else {
            store_release(&lane->block);
            memory_put(lane, sizeof *lane);
        }
    }
}

void sink_settle(bool)
{
    struct thread *thread = thread_known();
    for (struct lane *lane = thread ? writer_of(thread)->lanes : nullptr; lane; lane = lane->next)
        if (!lane->busy)
            lane_seal(lane);
    lane_seal(&names_lane);
    store_trim();
}

uint32_t *sink_own_pause_word(void)
{
    return store_own_pause_word();
}

void sink_connect(void)
{
    store_connect();
}

void sink_keep_access(void)
{
    store_keep_access();
}

uint64_t sink_cpu_counted(void)
{
    const uint64_t *counted = store_cpu_counted();
    return counted ? LOAD(*counted, RELAXED) : 0;
}

void sink_set_cpu_counted(uint64_t ns)
{
    uint64_t *counted = image_has_started() ? store_cpu_counted() : nullptr;
    if (counted)
        STORE(*counted, ns, RELAXED);
}

void sink_confine(bool may_map)
{
    store_confine(may_map);
    if (!may_map) {
        threads_keep();
        pages_stop_advising();
    }
}

void sink_tally(const struct thread *thread, enum tally tally)
{
    store_tally(thread ? thread->serial : 0, tally);
}

uint64_t sink_clock(void)
{
    return chunks_clock();
}

bool sink_keeps_log(void)
{
    return false;
}

void sink_log(const char *, const char *, const char *, const char *, va_list)
{
}

/* A signal handler that interrupted a record may fork, and the child may return to finish that record. It
 * needs the lane as it was, and somewhere other than the parent's file to write. */
static struct saved_lane {
    struct lane *lane, copy;
} interrupted[LANE_LIMIT];

static void before_fork(void)
{
    struct thread *thread = thread_known();
    size_t count = 0;
    for (struct lane *lane = thread ? writer_of(thread)->lanes : nullptr; lane; lane = lane->next)
        if (lane->busy && lane->chunk && count < LANE_LIMIT)
            interrupted[count++] = (struct saved_lane){lane, *lane};
}

static void after_fork(bool child)
{
    for (size_t i = 0; i < LANE_LIMIT && interrupted[i].lane; interrupted[i++].lane = nullptr)
        if (child && pages_reserve(interrupted[i].copy.block.start, interrupted[i].copy.block.size))
            *interrupted[i].lane = interrupted[i].copy;
}

static void in_parent(void)
{
    after_fork(false);
}

static void in_child(void)
{
    after_fork(true);
}

__attribute__((constructor)) static void load(void)
{
    if (!getenv("ITTPROF_OUTPUT"))
        clock_learn_zone(); /* for the name of a fresh folder */
    process_around_fork(before_fork, in_parent, in_child);
}
