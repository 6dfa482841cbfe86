/* Connecting a static part. A process may hold any number of them, of any age, and each calls once, under a
 * mutex of its own. Nothing of a part is kept: it may be unloaded, or free its lists, without telling us. */
#include <errno.h>

#include "os/module.h"
#include "recorder/sink.h"
#include "sources/itt/itt.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the name that the static part looks for. */
EXPORT void __itt_api_init(struct itt_part *part, int groups);

static uint64_t last_connection;

/* Stands in for functions of any signature, and answers 0 to those that return a value. */
static intptr_t count_annotation(void)
{
    emit_tally(TALLY_ANNOTATIONS);
    return 0;
}

void *itt_stack_caller_create(void)
{
    static char caller;
    count_annotation();
    return &caller;
}

static const struct binding {
    const char *name;
    void *function;
} bindings[] = {
#define SLOT(result, name, parameters) {"__itt_" #name, (void *)itt_##name},
#define COUNTED(name) {"__itt_" #name, (void *)count_annotation},
#define UNBOUND(name)
#include "sources/itt/slots.def"
};

/* On Windows, a call that takes text has an A and a W slot. The A is last, or just before a version. */
static bool is_slot_of(const char *slot, const char *function)
{
    size_t same = 0;
    while (slot[same] && slot[same] == function[same])
        same++;
    bool form_a = HAS_WIDE_TEXT && slot[same] == 'A';
    return strcmp(slot + same + form_a, function + same) == 0;
}

static void *function_for(const struct itt_slot *slot)
{
    /* The four fsync slots carry the names of the sync slots. */
    char name[64] = "__itt_f";
    bool fast = slot->group == ITT_GROUP_FSYNC && strncmp(slot->name, "__itt_sync_", 11) == 0;
    if (fast)
        strncat(name, slot->name + strlen("__itt_"), sizeof name - sizeof "__itt_f");
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (is_slot_of(fast ? name : slot->name, bindings[i].name))
            return bindings[i].function;
    return slot->fallback;
}

/* The build number cannot tell which lists a part has, but the calls that fill them can. */
static bool has_slot(const struct itt_part *part, const char *name)
{
    for (const struct itt_slot *slot = part->slots; slot->name; slot++)
        if (is_slot_of(slot->name, name))
            return true;
    return false;
}

static void adopt_early_objects(const struct itt_part *part)
{
    for (const struct itt_domain *domain = part->domains; domain; domain = domain->next)
        adopt_domain(domain, __func__);
    for (struct itt_string *string = part->strings; string; string = string->next)
        adopt_string(string);
    if (has_slot(part, "__itt_counter_create_typed"))
        for (struct itt_counter *counter = part->counters; counter; counter = counter->next)
            adopt_counter(counter);
    if (has_slot(part, "__itt_histogram_create"))
        for (struct itt_histogram *histogram = part->histograms; histogram; histogram = histogram->next)
            adopt_histogram(histogram);
    if (has_slot(part, "__itt_bind_context_metadata_to_counter"))
        for (const struct itt_early_context *early = part->contexts; early; early = early->next) {
            struct itt_context context = {early->type, early->text ? early->text : early->wide_text};
            if (early->type > CONTEXT_LAST_TEXT)
                context.value = &early->number;
            itt_bind_context_metadata_to_counter(early->counter, 1, &context);
        }
}

/* With frames bound, libomp up to 13 writes to the compiler's location records, which clang 14 made
 * read-only. Those versions have the oldest static part. */
static bool frames_would_crash(const struct itt_part *part)
{
    return part->build <= 20151119 && module_exports(part, "__kmpc_fork_call");
}

/* To honour the groups would only lose calls. */
void __itt_api_init(struct itt_part *part, [[maybe_unused]] int groups)
{
    int error = errno;
    struct guard guard;
    if (!part || !part->slots)
        return;
    if (guard_enter(&guard)) { /* starts the recording, and so the clock */
        sink_connect();
        guard_leave(&guard);
    }
    adopt_early_objects(part);
    bool without_frames = frames_would_crash(part);
    if (without_frames)
        EMIT(REC_PROBLEM, .data = TEXT("OpenMP regions are missing: libomp 13 and older can crash while "
                                       "reporting them; run with libomp 14 or later"));

    STORE(last_connection, clock_monotonic(), RELAXED);
    for (const struct itt_slot *slot = part->slots; slot->name; slot++) {
        bool skip = without_frames && strncmp(slot->name, "__itt_frame_", 12) == 0;
        /* Other threads call through each slot as soon as it is set. */
        STORE(*slot->function, skip ? slot->fallback : function_for(slot), RELEASE);
    }
    locals.unproven = true;
    locals.lane = &closed_lane;
    errno = error;
}

/* The stub that connects a part passes on only its named arguments, so a formatted call that came through it
 * has garbage for the rest. That is the call which connected, or one that waited for it on another thread.
 * Such a thread has made no call before, and so has no task that could miss the metadata. */
bool arguments_are_doubtful(bool needs_open_task)
{
    return locals.unproven || (needs_open_task && !locals.has_called &&
                               clock_monotonic() - LOAD(last_connection, RELAXED) < SECOND);
}
