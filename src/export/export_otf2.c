/* OTF2, for Vampir and its kin: a location group for each process, a location for each lane, a region for
 * each label. The library keeps megabytes and a descriptor for each location that is open, so events are
 * spooled, and written one location at a time. */
#include <errno.h>
#include <otf2/otf2.h>
#include <unistd.h>

#include "export/export.h"
#include "export/library.h"
#include "export/otf2_files.h"
#include "export/spool.h"
#include "export/titles.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(OTF2_Archive_Close) X(OTF2_Archive_CloseDefFiles) X(OTF2_Archive_CloseDefWriter) \
    X(OTF2_Archive_CloseEvtFiles) X(OTF2_Archive_CloseEvtWriter) X(OTF2_Archive_GetDefWriter) \
    X(OTF2_Archive_GetEvtWriter) X(OTF2_Archive_GetGlobalDefWriter) X(OTF2_Archive_Open) \
    X(OTF2_Archive_OpenDefFiles) X(OTF2_Archive_OpenEvtFiles) X(OTF2_Archive_SetCreator) \
    X(OTF2_Archive_SetFlushCallbacks) X(OTF2_Archive_SetMemoryCallbacks) \
    X(OTF2_Archive_SetSerialCollectiveCallbacks) X(OTF2_AttributeList_AddAttribute) \
    X(OTF2_AttributeList_Delete) X(OTF2_AttributeList_New) X(OTF2_Error_GetDescription) \
    X(OTF2_Error_RegisterCallback) X(OTF2_EvtWriter_Enter) X(OTF2_EvtWriter_GetNumberOfEvents) \
    X(OTF2_EvtWriter_Leave) X(OTF2_EvtWriter_Metric) X(OTF2_GlobalDefWriter_WriteAttribute) \
    X(OTF2_GlobalDefWriter_WriteClockProperties) X(OTF2_GlobalDefWriter_WriteLocation) \
    X(OTF2_GlobalDefWriter_WriteLocationGroup) X(OTF2_GlobalDefWriter_WriteMetricClass) \
    X(OTF2_GlobalDefWriter_WriteMetricMember) X(OTF2_GlobalDefWriter_WriteRegion) \
    X(OTF2_GlobalDefWriter_WriteString) X(OTF2_GlobalDefWriter_WriteSystemTreeNode)
/* clang-format on */

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} otf2;

enum {
    CHUNK_SIZE = OTF2_CHUNK_SIZE_MIN,
    LONGEST_TEXT = CHUNK_SIZE / 8, /* a definition must fit in a chunk, escapes and all */
    RECENT_VALUES = 1 << 16,
};

/* What a spooled record is. A count's `what` is the value's bits. */
enum step { STEP_ENTER, STEP_LEAVE, STEP_ATTRIBUTE };

/* The library wants each kind of definition numbered from 0, in the order in which they are written. */
struct numbered {
    uint64_t key;
    uint32_t number_plus_one;
};

struct archive {
    struct recording *recording;
    struct output *output;
    char *folder, *empty_file; /* the latter is the latest that the library wrote without definitions */
    OTF2_Archive *handle;
    OTF2_GlobalDefWriter *definitions;
    OTF2_AttributeList *attributes;
    struct lanes lanes;
    struct spool events;
    struct map strings, values, keys, hosts;
    struct pool value_pool;
    ARRAY(uint32_t) regions; /* for each label, its region plus one */
    uint32_t string_count, region_count, group_count, location_count, metric_count;
    int64_t first, last;
};

/* The library does not survive a write that fails: it frees a buffer, and goes on to use it. */
static OTF2_ErrorCode take_error(void *context, const char *, uint64_t, const char *, OTF2_ErrorCode code,
                                 const char *, va_list)
{
    if (code <= OTF2_SUCCESS) /* a warning */
        return code;
    output_fail(context, EIO, otf2.OTF2_Error_GetDescription(code));
    output_close(context, false);
    exit(EXIT_FAILURE);
}

static OTF2_FlushType always_flush(void *, OTF2_FileType, OTF2_LocationRef, void *, bool)
{
    return OTF2_FLUSH;
}

/* Refused a second chunk, the library flushes the first. By itself it would gather 128 MiB. */
static void *give_chunk(void *, OTF2_FileType, OTF2_LocationRef, void **chunk, uint64_t size)
{
    return *chunk ? nullptr : (*chunk = memory_resize(nullptr, size, 1));
}

static void take_chunk(void *, OTF2_FileType, OTF2_LocationRef, void **chunk, bool)
{
    free(*chunk);
    *chunk = nullptr;
}

static OTF2_StringRef new_string(struct archive *archive, struct text text)
{
    text.length = MIN(text.length, LONGEST_TEXT);
    char *string = memory_resize(nullptr, text.length + 1, ESCAPE_ROOM);
    *put_printable(string, text) = 0;
    otf2.OTF2_GlobalDefWriter_WriteString(archive->definitions, archive->string_count, string);
    free(string);
    return archive->string_count++;
}

/* Gives the item a string, unless it has one. */
static OTF2_StringRef define_string(struct archive *archive, struct numbered *known, struct text text)
{
    if (!known->number_plus_one)
        known->number_plus_one = new_string(archive, text) + 1;
    return known->number_plus_one - 1;
}

static struct numbered *known_text(struct map *map, const struct text *text)
{
    return map_get(map, &(uint64_t){(uintptr_t)text});
}

static OTF2_StringRef string_of(struct archive *archive, const struct text *text)
{
    return define_string(archive, known_text(&archive->strings, text), *text);
}

static OTF2_StringRef word(struct archive *archive, const char *string)
{
    return string_of(archive, pool_intern(&archive->recording->pool, text_of(string)));
}

/* There may be no end of different values, so only recent ones are shared. */
static OTF2_StringRef value_of(struct archive *archive, struct text value)
{
    if (archive->value_pool.strings.count >= RECENT_VALUES) {
        pool_clear(&archive->value_pool);
        map_clear(&archive->values);
    }
    value.length = MIN(value.length, LONGEST_TEXT);
    return define_string(archive, known_text(&archive->values, pool_intern(&archive->value_pool, value)),
                         value);
}

static OTF2_AttributeRef key_of(struct archive *archive, const struct text *key)
{
    struct numbered *known = known_text(&archive->keys, key);
    if (!known->number_plus_one) {
        known->number_plus_one = (uint32_t)archive->keys.count;
        OTF2_StringRef name = string_of(archive, key);
        otf2.OTF2_GlobalDefWriter_WriteAttribute(archive->definitions, known->number_plus_one - 1, name,
                                                 string_of(archive, &no_text), OTF2_TYPE_STRING);
    }
    return known->number_plus_one - 1;
}

/* Its canonical name is "[domain] name", and its description the kind. Few regions share a name, so those
 * strings are not remembered. */
static NOINLINE void define_region(struct archive *archive, const struct span *span)
{
    const struct label *label = span->label;
    const struct tracepoint *site = label->tracepoint;
    char *title = format_string(TASK_TITLE, label->domain->data, label->name->data);
    OTF2_StringRef name = new_string(archive, *span_title(&archive->recording->pool, span, true)),
                   full = new_string(archive, text_of(title)), kind = word(archive, kind_name(label->kind)),
                   file = string_of(archive, site ? site->file : &no_text);
    free(title);
    otf2.OTF2_GlobalDefWriter_WriteRegion(
        archive->definitions, archive->region_count, name, full, kind,
        label->kind == KIND_CALL ? OTF2_REGION_ROLE_FUNCTION : OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_USER,
        OTF2_REGION_FLAG_NONE, file, site ? site->line : 0, 0);
    ARRAY_REACH(archive->regions, (size_t)label->index + 1)[label->index] = ++archive->region_count;
}

static ALWAYS_INLINE void add(struct archive *archive, const struct lane *lane, struct spooled record)
{
    archive->first = MIN(archive->first, record.time);
    archive->last = MAX(archive->last, record.time);
    spool_add(&archive->events, lane->index, record);
}

static void take_enter(void *context, const struct slice *slice, const struct span *span)
{
    struct archive *archive = context;
    uint32_t label = span->label->index;
    if (unlikely(label >= archive->regions.count || !archive->regions.items[label]))
        define_region(archive, span);
    add(archive, slice->lane, (struct spooled){span->begin, STEP_ENTER, archive->regions.items[label] - 1});
}

static void take_leave(void *context, const struct slice *slice, const struct span *span)
{
    struct archive *archive = context;
    const struct lane *lane = slice->lane;
    for (const struct attribute *attribute = span->attributes; attribute; attribute = attribute->next) {
        uint64_t key = key_of(archive, attribute->key);
        add(archive, lane,
            (struct spooled){lane->now, STEP_ATTRIBUTE + key, value_of(archive, attribute->value)});
    }
    add(archive, lane,
        (struct spooled){lane->now, STEP_LEAVE, archive->regions.items[span->label->index] - 1});
}

static void take_count(void *context, const struct lane *lane, const struct entry *entry)
{
    add(context, lane, (struct spooled){entry->time, entry->latest});
}

static void write_spans(struct archive *archive, OTF2_EvtWriter *writer, const struct lane *lane)
{
    struct spool_reader reader = {&archive->events, lane->index};
    OTF2_AttributeList *attributes = nullptr;
    for (const struct spooled *step; (step = spool_next(&reader));) {
        uint64_t time = wall_time(archive->recording, step->time);
        if (step->what == STEP_ENTER) {
            otf2.OTF2_EvtWriter_Enter(writer, nullptr, time, (OTF2_RegionRef)step->value);
        } else if (step->what == STEP_LEAVE) {
            otf2.OTF2_EvtWriter_Leave(writer, attributes, time, (OTF2_RegionRef)step->value);
            attributes = nullptr;
        } else {
            otf2.OTF2_AttributeList_AddAttribute(
                attributes = archive->attributes, (OTF2_AttributeRef)(step->what - STEP_ATTRIBUTE),
                OTF2_TYPE_STRING, (OTF2_AttributeValue){.stringRef = (OTF2_StringRef)step->value});
        }
    }
}

static OTF2_MetricRef define_metric(struct archive *archive, const struct lane *lane, OTF2_Type type)
{
    OTF2_MetricMemberRef member = archive->metric_count++;
    OTF2_StringRef name = string_of(archive, lane->name), domain = string_of(archive, lane->domain),
                   unit = string_of(archive, lane->unit);
    otf2.OTF2_GlobalDefWriter_WriteMetricMember(archive->definitions, member, name, domain,
                                                OTF2_METRIC_TYPE_USER, OTF2_METRIC_ABSOLUTE_NEXT, type,
                                                OTF2_BASE_DECIMAL, 0, unit);
    otf2.OTF2_GlobalDefWriter_WriteMetricClass(archive->definitions, member, 1, &member,
                                               OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_ABSTRACT);
    return member;
}

/* A location's times must not fall, which those that a program gives may. */
static void write_counts(struct archive *archive, OTF2_EvtWriter *writer, const struct lane *lane)
{
    OTF2_Type type = lane_is_real(lane)        ? OTF2_TYPE_DOUBLE
                     : lane->type == VALUE_U64 ? OTF2_TYPE_UINT64
                                               : OTF2_TYPE_INT64;
    OTF2_MetricRef metric = define_metric(archive, lane, type);
    struct spool_reader reader = {&archive->events, lane->index};
    uint64_t time = 0;
    for (const struct spooled *count; (count = spool_next(&reader));) {
        long double number = value_number(count->what, lane->type);
        OTF2_MetricValue value = {.unsigned_int = count->what};
        if (type == OTF2_TYPE_DOUBLE)
            value.floating_point = (double)number;
        else if (number < 0)
            value.signed_int = (int64_t)number;
        time = MAX(time, wall_time(archive->recording, count->time));
        otf2.OTF2_EvtWriter_Metric(writer, nullptr, time, metric, 1, &type, &value);
    }
}

/* Readers want a file of definitions for each location, and ours have none. So they are links to one file,
 * for as long as the file system gives more. */
static void write_no_definitions(struct archive *archive, OTF2_LocationRef location)
{
    char *path = format_string("%s/" OTF2_NAME "/%lu.def", archive->folder, location);
    if (archive->empty_file && link(archive->empty_file, path) == 0) {
        free(path);
        return;
    }
    otf2.OTF2_Archive_CloseDefWriter(archive->handle,
                                     otf2.OTF2_Archive_GetDefWriter(archive->handle, location));
    free(archive->empty_file);
    archive->empty_file = path;
}

static void write_location(struct archive *archive, const struct lane *lane)
{
    OTF2_LocationRef location = archive->location_count++;
    OTF2_EvtWriter *writer = otf2.OTF2_Archive_GetEvtWriter(archive->handle, location);
    uint64_t events = 0;
    if (!writer)
        return;
    (lane->role == LANE_COUNTER ? write_counts : write_spans)(archive, writer, lane);
    otf2.OTF2_EvtWriter_GetNumberOfEvents(writer, &events);
    otf2.OTF2_Archive_CloseEvtWriter(archive->handle, writer);
    write_no_definitions(archive, location);
    otf2.OTF2_GlobalDefWriter_WriteLocation(
        archive->definitions, location, string_of(archive, lane_title(&archive->recording->pool, lane)),
        lane->role == LANE_COUNTER ? OTF2_LOCATION_TYPE_METRIC : OTF2_LOCATION_TYPE_CPU_THREAD, events,
        archive->group_count - 1);
}

/* Node 0 is the run, and holds the hosts. */
static void write_group(struct archive *archive, const struct lane *lane)
{
    const struct process *process = lane->process;
    struct numbered *host = known_text(&archive->hosts, process->host);
    if (!host->number_plus_one) {
        host->number_plus_one = (uint32_t)archive->hosts.count + 1;
        OTF2_StringRef name = string_of(archive, process->host);
        otf2.OTF2_GlobalDefWriter_WriteSystemTreeNode(archive->definitions, host->number_plus_one - 1, name,
                                                      word(archive, "node"), 0);
    }
    const struct text *name = lane_title(&archive->recording->pool, lane);
    otf2.OTF2_GlobalDefWriter_WriteLocationGroup(archive->definitions, archive->group_count++,
                                                 string_of(archive, name), OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                 host->number_plus_one - 1, OTF2_UNDEFINED_LOCATION_GROUP);
}

static void write_lanes(struct archive *archive)
{
    OTF2_StringRef run = word(archive, "run");
    otf2.OTF2_GlobalDefWriter_WriteSystemTreeNode(archive->definitions, 0, run, word(archive, "machine"),
                                                  OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (size_t i = 1; i < archive->lanes.all.count && !archive->output->error; i++) {
        const struct lane *lane = archive->lanes.all.items[i];
        (lane->role == LANE_PROCESS ? write_group : write_location)(archive, lane);
    }
    if (!archive->location_count)
        output_fail(archive->output, ENODATA, "an OTF2 archive needs a thread, and none is left");
    uint64_t first = wall_time(archive->recording, archive->first);
    otf2.OTF2_GlobalDefWriter_WriteClockProperties(
        archive->definitions, SECOND, first, wall_time(archive->recording, archive->last) - first, first);
}

static bool start(struct archive *archive)
{
    static const OTF2_FlushCallbacks flushing = {always_flush};
    static const OTF2_MemoryCallbacks memory = {give_chunk, take_chunk};
    const char *folder = archive->folder = output_scratch(archive->output, OTF2_FOLDER);
    otf2.OTF2_Error_RegisterCallback(take_error, archive->output);
    archive->handle = folder ? otf2.OTF2_Archive_Open(folder, OTF2_NAME, OTF2_FILEMODE_WRITE, CHUNK_SIZE,
                                                      CHUNK_SIZE, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)
                             : nullptr;
    if (!archive->handle)
        return false;
    otf2.OTF2_Archive_SetFlushCallbacks(archive->handle, &flushing, nullptr);
    otf2.OTF2_Archive_SetMemoryCallbacks(archive->handle, &memory, nullptr);
    otf2.OTF2_Archive_SetSerialCollectiveCallbacks(archive->handle);
    otf2.OTF2_Archive_SetCreator(archive->handle, "ittprof " ITTPROF_VERSION);
    otf2.OTF2_Archive_OpenEvtFiles(archive->handle);
    otf2.OTF2_Archive_OpenDefFiles(archive->handle);
    archive->definitions = otf2.OTF2_Archive_GetGlobalDefWriter(archive->handle);
    return archive->definitions;
}

void export_otf2(struct recording *recording, const struct filter *filter, struct output *output)
{
    const struct map empty = MAP_OF(struct numbered);
    struct archive archive = {recording,       output,        .events = {output}, .strings = empty,
                              .values = empty, .keys = empty, .hosts = empty};
    if (!library_load(output, OTF2_LIBRARY, FUNCTIONS(LIBRARY_NAME), &otf2))
        return;
    if (start(&archive)) {
        archive.attributes = otf2.OTF2_AttributeList_New();
        lanes_read(&archive.lanes, recording, filter,
                   &(struct lane_writer){&archive, .attributes = true, .enter = take_enter,
                                         .leave = take_leave, .count = take_count, .stop = &output->error});
        write_lanes(&archive);
        otf2.OTF2_AttributeList_Delete(archive.attributes);
        otf2.OTF2_Archive_CloseEvtFiles(archive.handle);
        otf2.OTF2_Archive_CloseDefFiles(archive.handle);
    }
    if (archive.handle)
        otf2.OTF2_Archive_Close(archive.handle);
    struct map *maps[] = {&archive.strings, &archive.values, &archive.keys, &archive.hosts};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_clear(maps[i]);
    pool_clear(&archive.value_pool);
    free(archive.regions.items);
    free(archive.empty_file);
    free(archive.folder);
    spool_free(&archive.events);
    lanes_free(&archive.lanes);
}
