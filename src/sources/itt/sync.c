/* Synchronization objects, in the API's three generations. The reader makes waits and holds of the calls. */
#include "recorder/sink.h"
#include "sources/itt/itt.h"

static void emit_named(enum record_type type, const void *object, struct text kind, struct text name,
                       int attribute)
{
    uint32_t variable = !name.length && sink_names_variables() ? place_id(NAME_VARIABLE, object) : 0;
    EMIT((uint8_t)type, .address = (uintptr_t)object, .name = variable, .data = name, .more = kind,
         .variant = (unsigned)attribute);
}

void itt_sync_create(const void *object, const char *type, const char *name, int attribute)
{
    emit_named(REC_SYNC_CREATE, object, text_of(type), text_of(name), attribute);
}

void itt_sync_set_name(const void *object, const char *type, const char *name, int attribute)
{
    emit_named(REC_SYNC_SET_NAME, object, text_of(type), text_of(name), attribute);
}

int itt_notify_sync_name(const void *object, const char *type, int type_length, const char *name,
                         int name_length, int attribute)
{
    emit_named(REC_NOTIFY_SYNC_NAME, object, counted_text(type, type_length), counted_text(name, name_length),
               attribute);
    return 0;
}

void itt_sync_rename(const void *object, const char *name)
{
    emit_named(REC_SYNC_RENAME, object, TEXT(""), text_of(name), 0);
}

static NOINLINE void emit_sync(const void *object, uint8_t type)
{
    EMIT_HOT(type, .address = (uintptr_t)object);
}

#define SYNC_CALL(name, type)           \
    void itt_##name(const void *object) \
    {                                   \
        emit_sync(object, type);        \
    }

SYNC_CALL(sync_destroy, REC_SYNC_DESTROY)
SYNC_CALL(sync_prepare, REC_SYNC_PREPARE)
SYNC_CALL(sync_cancel, REC_SYNC_CANCEL)
SYNC_CALL(sync_acquired, REC_SYNC_ACQUIRED)
SYNC_CALL(sync_releasing, REC_SYNC_RELEASING)
SYNC_CALL(fsync_prepare, REC_FSYNC_PREPARE)
SYNC_CALL(fsync_cancel, REC_FSYNC_CANCEL)
SYNC_CALL(fsync_acquired, REC_FSYNC_ACQUIRED)
SYNC_CALL(fsync_releasing, REC_FSYNC_RELEASING)
SYNC_CALL(notify_sync_prepare, REC_NOTIFY_SYNC_PREPARE)
SYNC_CALL(notify_sync_cancel, REC_NOTIFY_SYNC_CANCEL)
SYNC_CALL(notify_sync_acquired, REC_NOTIFY_SYNC_ACQUIRED)
SYNC_CALL(notify_sync_releasing, REC_NOTIFY_SYNC_RELEASING)
