/* Programs that this one starts. Where one cannot be sampled the report says so, and a loader that would
 * stumble over our libraries is not given them. The caller may be the child of vfork, which runs in its
 * parent's memory and must not record. So messages wait in a table for a caller that may. Crash handlers
 * start programs too, so buffers on the stack are no larger than their text. */
#include <limits.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/put.h"
#include "os/program.h"
#include "sources/sampler/sampler.h"

#define PRELOAD "LD_PRELOAD="

/* The variables that name our libraries. ITT's harm no program that cannot load them, and its children may,
 * so those go only where a seccomp filter could kill for them. */
static const struct library_list {
    char prefix[24], separators[3];
    bool of_itt;
} lists[] = {{PRELOAD, ": "},
             {"XPTI_SUBSCRIBERS=", ","},
             {"INTEL_LIBITTNOTIFY64=", "", true},
             {"INTEL_JIT_PROFILER64=", "", true}};

static struct note {
    enum { NOTE_EMPTY, NOTE_WAITING, NOTE_RECORDED } state;
    char text[352];
} notes[16];
static size_t note_count;

static size_t notes_taken(void)
{
    return MIN(LOAD(note_count, RELAXED), COUNT_OF(notes));
}

void children_report(void)
{
    for (struct note *note = notes; note < notes + notes_taken(); note++)
        if (LOAD(note->state, ACQUIRE) == NOTE_WAITING) {
            STORE(note->state, NOTE_RECORDED, RELAXED);
            emit_unasked(&(struct event){REC_PROBLEM, .data = text_of(note->text)});
        }
}

static NOINLINE void add_note(const char *path, const char *reason)
{
    char text[sizeof notes->text];
    stpcpy(stpcpy(mempcpy(text, path, strnlen(path, 200)), " could not be sampled: "), reason);
    for (const struct note *note = notes; note < notes + notes_taken(); note++)
        if (LOAD(note->state, ACQUIRE) != NOTE_EMPTY && strcmp(note->text, text) == 0)
            return;
    size_t place = __atomic_fetch_add(&note_count, 1, __ATOMIC_RELAXED);
    if (place < COUNT_OF(notes)) {
        memcpy(notes[place].text, text, sizeof text);
        STORE(notes[place].state, NOTE_WAITING, RELEASE); /* publishes the text */
    }
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *value_in(char *const *environment, const char *prefix)
{
    for (; environment && *environment; environment++)
        if (starts_with(*environment, prefix))
            return *environment + strlen(prefix);
    return nullptr;
}

static const struct library_list *list_in(const char *variable)
{
    for (const struct library_list *list = lists; list < lists + COUNT_OF(lists); list++)
        if (starts_with(variable, list->prefix))
            return list;
    return nullptr;
}

static struct text next_library(const char **rest, const struct library_list *list)
{
    const char *start = *rest + strspn(*rest, list->separators);
    *rest = start + strcspn(start, list->separators);
    return (struct text){start, (size_t)(*rest - start)};
}

static bool is_ours(struct text library)
{
    return globs_choose("*libittprof.so,*libittprof-preload.so,*libittprof-heap.so,*libittprof-jit.so",
                        library);
}

static bool is_readable(struct text library)
{
    char path[library.length + 1];
    *(char *)mempcpy(path, library.data, library.length) = 0;
    return access(path, R_OK) == 0;
}

static bool are_in_reach(const char *list)
{
    for (struct text library; (library = next_library(&list, lists)).length;)
        if (*library.data == '/' && is_ours(library) && !is_readable(library))
            return false;
    return true;
}

static enum program_kind kind_of(const struct program *program)
{
    if (program->is_searched)
        return program_kind_in_path(program->path);
    if (program->folder < 0 || *program->path == '/')
        return program_kind(program->path);
    size_t length = strnlen(program->path, PATH_MAX);
    char path[sizeof "/proc/self/fd/" + NUMBER_ROOM + length];
    char *at = put_unsigned(PUT(path, "/proc/self/fd/"), (unsigned)program->folder);
    *(char *)mempcpy(stpcpy(at, length ? "/" : ""), program->path, length) = 0;
    return program_kind(path);
}

static size_t room_for_copy(char *const *environment)
{
    size_t room = sizeof *environment;
    for (; *environment; environment++)
        room += sizeof *environment + (list_in(*environment) ? strlen(*environment) + 1 : 0);
    return room;
}

size_t children_check(const struct program *program, char *const *environment)
{
    KEEP_ERRNO;
    if (LOAD(sampler.forbids_files, RELAXED))
        return environment ? room_for_copy(environment) : 0;
    if (LOAD(sampler.has_filter, RELAXED) || !program->path)
        return 0;
    enum program_kind kind = kind_of(program);
    if (kind == PROGRAM_MISSING)
        return 0;
    const char *list = value_in(environment, PRELOAD), *output = value_in(environment, "ITTPROF_OUTPUT=");
    const char *reason = program_obstacle(kind);
    bool in_reach = !list || are_in_reach(list);
    if (!reason && (!output || !list || !strstr(list, "libittprof-preload.so")))
        reason = "it was started without the LD_PRELOAD or ITTPROF_OUTPUT that `record` had set";
    if (!reason && (!in_reach || (value_in(environment, "ITTPROF_RUN=") && !run_is_in_reach(output))))
        reason = "as another user or under another root, it could not reach ittprof or the recording";
    if (reason && LOAD(sampler.running, RELAXED))
        add_note(*program->path ? program->path : "a program", reason);
    if (sampler_runs_here())
        children_report();
    return !list || (in_reach && kind != PROGRAM_FOREIGN) ? 0 : room_for_copy(environment);
}

char **children_spare(void *room, char *const *environment)
{
    size_t count = 0;
    while (environment[count])
        count++;
    char **next = room, *at = (char *)(next + count + 1);
    for (; *environment; environment++) {
        const struct library_list *list = list_in(*environment);
        if (!list || (list->of_itt && !LOAD(sampler.forbids_files, RELAXED))) {
            *next++ = *environment;
            continue;
        }
        char *variable = at, *value = at = stpcpy(at, list->prefix);
        const char *rest = *environment + strlen(list->prefix);
        for (struct text library; (library = next_library(&rest, list)).length;)
            if (!is_ours(library))
                at = put_bytes(put_bytes(at, list->separators, at != value), library.data, library.length);
        if (at != value)
            *next++ = variable;
        *at++ = 0;
    }
    *next = nullptr;
    return room;
}
