/* What is recorded and where it is shown: pauses, thread names and tracks. */
#include "recorder/print.h"
#include "sources/itt/itt.h"

/* A pause of offloaded work alone leaves the host recording. */
static void switch_recording(enum record_type type, int scope, bool paused)
{
    bool host = type == REC_PAUSE || type == REC_RESUME || scope & ITT_SCOPE_HOST;
    EMIT((uint8_t)type, .variant = (unsigned)scope);
    if (host)
        recording_pause(paused);
}

void itt_pause(void)
{
    switch_recording(REC_PAUSE, 0, true);
}

void itt_resume(void)
{
    switch_recording(REC_RESUME, 0, false);
}

void itt_pause_scoped(int scope)
{
    switch_recording(REC_PAUSE_SCOPED, scope, true);
}

void itt_resume_scoped(int scope)
{
    switch_recording(REC_RESUME_SCOPED, scope, false);
}

void itt_detach(void)
{
    EMIT(REC_DETACH);
    recording_detach();
}

void itt_thread_set_name(const char *name)
{
    if (name)
        EMIT(REC_THREAD_NAME, .data = text_of(name));
    else
        ODD_CALL(INCORRECT_CALL);
}

int itt_thr_name_set(const char *name, int length)
{
    if (name)
        EMIT(REC_OLD_THREAD_NAME, .data = counted_text(name, length));
    else
        ODD_CALL(INCORRECT_CALL);
    return name ? 0 : -1;
}

void itt_thread_ignore(void)
{
    EMIT(REC_THREAD_IGNORE);
    recording_ignore_thread();
}

void itt_thr_ignore(void)
{
    EMIT(REC_OLD_THREAD_IGNORE);
    recording_ignore_thread();
}

static void copy_group(struct name *name, const void *group)
{
    *(struct itt_track_group *)name->handle = *(const struct itt_track_group *)group;
}

static void copy_track(struct name *name, const void *track)
{
    *(struct itt_track *)name->handle = *(const struct itt_track *)track;
}

struct itt_track_group *itt_track_group_create(struct itt_string *name, int type)
{
    struct itt_track_group group = {own_string(text_of(string_text(name))), .type = type};
    if (!name)
        emit_tally(TALLY_ODD);
    if (!group.name)
        return nullptr;
    LOG_FUNC_CALL_INFO("name=%s", group.name->text);
    return own_object((struct object_key){OBJECT_TRACK_GROUP, .first = (uintptr_t)group.name}, copy_group,
                      &group, nullptr);
}

struct itt_track *itt_track_create(struct itt_track_group *group, struct itt_string *name, int type)
{
    struct itt_track track = {own_string(text_of(string_text(name))), group, .type = type};
    struct printed label;
    if (!name)
        emit_tally(TALLY_ODD);
    if (!track.name ||
        !print_text(&label, "%s%s%s", group ? group->name->text : "", group ? "/" : "", track.name->text))
        return nullptr;
    const struct itt_string *full = own_string(label.text);
    print_finish(&label);
    if (!full)
        return nullptr;
    track.id = full->id;
    LOG_FUNC_CALL_INFO("name=%s", full->text);
    return own_object((struct object_key){OBJECT_TRACK, .first = (uintptr_t)full}, copy_track, &track,
                      nullptr);
}

/* NULL returns to the thread's own track. */
void itt_set_track(const struct itt_track *track)
{
    EMIT(REC_SET_TRACK, .name = track ? (unsigned)track->id : 0);
}
