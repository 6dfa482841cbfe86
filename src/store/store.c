/* The file is made sparse and longer than its data, and one page past the data stays mapped. Each new block
 * grows out of that mapping, so steady recording opens nothing and outlives setuid and chroot, yet takes no
 * more address space than it uses. A lock on the file lasts as long as any of those mappings, which is how
 * readers know that the writer is alive. */
#include "store/store.h"

#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "format/pause.h"
#include "os/aside.h"
#include "os/file.h"
#include "os/pages.h"
#include "os/warn.h"
#include "recorder/emit.h"
#include "run/job.h"
#include "run/run.h"
#include "store/join.h"
#include "store/kin.h"
#include "store/refuge.h"

/* A process that may give up its access to the file cannot count on lengthening it later. */
constexpr size_t HEADROOM = 256 * MIB;
constexpr size_t PRIVILEGED_HEADROOM = 256 * GIB;

static struct membership membership; /* a forked child stays in its parent's run */
static struct process_header *obeyed;
static uint64_t disk_left = UINT64_MAX; /* out of the folder's sight, the last answer must do */
static bool is_connected;
static bool opens_nothing, maps_nothing;

static struct {
    struct known_file file;
    const char *name; /* the last part of the path */
    struct process_header *header;
    unsigned char *tail; /* the page at `frontier` */
    uint64_t frontier, length, headroom;
    size_t mapped;
    uint32_t cause;
    unsigned image;
    bool in_refuge;
    bool lost_header; /* by a cut; `header` is private memory since */
} store;

bool store_is_stopped(void)
{
    return LOAD(store.cause, RELAXED);
}

static bool has_header(void)
{
    return store.header && !LOAD(store.lost_header, RELAXED);
}

static void write_cause(uint32_t cause)
{
    if (has_header())
        STORE(store.header->cause, cause, RELAXED);
    if (!has_header() && membership.run) /* the line above may have found it gone */
        STORE(membership.run->cause, cause, RELAXED);
}

static void tell_cause(uint32_t cause)
{
    write_cause(cause);
    if (!membership.launched)
        warn_once("%s %s: %s; the program goes on, and its events are lost",
                  store.header ? "stopped recording to" : "cannot record to", membership.folder,
                  stop_cause_text(cause));
}

void store_stop(uint32_t cause)
{
    if (store_is_stopped())
        return;
    STORE(store.cause, cause, RELAXED);
    recording_divert(true);
    tell_cause(cause);
}

/* Writing the cause could fault again, so that waits for the first loss, or for the end. */
bool store_repair(const void *address, bool in_block)
{
    void *page = (void *)((uintptr_t)address & -page_size());
    if (!page)
        return false;
    /* Until a forked child has started, `header` is where its parent's was. */
    bool in_header = page == store.header && (locals.guarded || image_has_started());
    if (in_header)
        STORE(store.lost_header, true, RELAXED);
    if (in_header || in_block) {
        STORE(store.cause, STOP_FILE_CUT, RELAXED);
        recording_divert(true);
    } else if (page != obeyed && page != membership.run) {
        return false;
    }
    return pages_replace(page, page_size());
}

static bool was_cut(void)
{
    return LOAD(store.cause, RELAXED) == STOP_FILE_CUT;
}

void store_tally(uint32_t row, enum tally tally)
{
    if (unlikely(was_cut()))
        write_cause(STOP_FILE_CUT);
    if (has_header())
        __atomic_fetch_add(&store.header->tallies[row % TALLY_ROWS][tally], 1, __ATOMIC_RELAXED);
    else if (membership.run && tally == TALLY_LOST)
        __atomic_fetch_add(&membership.run->lost, 1, __ATOMIC_RELAXED);
}

void store_confine(bool may_map)
{
    STORE(opens_nothing, true, RELAXED);
    if (!may_map)
        STORE(maps_nothing, true, RELAXED);
}

bool store_is_confined(void)
{
    return LOAD(opens_nothing, RELAXED);
}

static bool store_may_map(void)
{
    return !LOAD(maps_nothing, RELAXED);
}

static bool with_files(bool (*work)(void *argument), void *argument)
{
    if (store_is_confined())
        return errno = STOP_SECCOMP, false;
    return run_aside(work, argument);
}

static int reopen(void)
{
    return store.in_refuge ? refuge_reopen(&store.file) : file_reopen(&store.file);
}

static bool set_length(void *length)
{
    int descriptor = reopen();
    if (descriptor < 0)
        return false;
    bool done = ftruncate(descriptor, (off_t) * (uint64_t *)length) == 0;
    close(descriptor);
    if (done)
        store.length = *(uint64_t *)length;
    return done;
}

static uint64_t length_for(uint64_t end)
{
    uint64_t max_size = membership.max_size, limit = file_size_limit();
    return MIN(MIN(end + store.headroom, limit), max_size ? max_size : UINT64_MAX);
}

/* Checks every limit on `size` more bytes and takes them from the run. Returns why not, or 0. */
static uint32_t claim(size_t size)
{
    struct run_header *run = membership.run;
    disk_allowance(membership.folder, &disk_left);
    if (size > disk_left)
        return STOP_DISK_RESERVE;
    if (store.frontier + size > file_size_limit())
        return STOP_FILE_LIMIT;
    uint64_t total = LOAD(run->size, RELAXED);
    do {
        if (membership.max_size && total + size > membership.max_size)
            return STOP_MAX_SIZE;
    } while (!__atomic_compare_exchange_n(&run->size, &total, total + size, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    disk_left -= size;
    return 0;
}

static uint32_t map_block(size_t size, struct block *block)
{
    uint64_t end = store.frontier + size, length = length_for(end);
    if (end > store.length && !with_files(set_length, &length))
        return errno == ENOENT || errno == EACCES ? STOP_FILE_GONE : (uint32_t)errno;
    unsigned char *start = pages_extend(store.tail, page_size(), size + page_size());
    if (!start)
        return (uint32_t)errno;
    store.tail = start;
    if (!pages_commit(start, size)) {
        uint32_t cause = (uint32_t)errno;
        pages_put(start + page_size(), size);
        return cause;
    }
    *block = (struct block){start, size, store.frontier};
    store.tail = start + size;
    store.frontier = end;
    store.mapped += size;
    return 0;
}

static uint32_t try_block(size_t size, struct block *block)
{
    size = round_up(size, page_size());
    uint32_t cause = store_may_map() ? claim(size) : STOP_SECCOMP;
    if (!cause && (cause = map_block(size, block)))
        __atomic_fetch_sub(&membership.run->size, size, __ATOMIC_RELAXED);
    return cause;
}

bool store_block(size_t least, size_t wanted, struct block *block)
{
    if (store_is_stopped())
        return false;
    uint32_t cause = try_block(MAX(least, wanted), block);
    if (cause && least < wanted)
        cause = try_block(least, block);
    if (cause)
        store_stop(cause);
    return !cause;
}

void store_publish(const struct block *block)
{
    STORE(store.header->end, block->offset + block->size, RELEASE);
}

void store_release(struct block *block)
{
    if (block->start && block->offset >= page_size() &&
        store_may_map()) { /* the first shares the header's page */
        pages_put(block->start, block->size);
        store.mapped -= block->size;
    }
    *block = (struct block){};
}

size_t store_mapped(void)
{
    return store.mapped;
}

void store_trim(void)
{
    if (was_cut())
        tell_cause(STOP_FILE_CUT);
    if (!store.header || was_cut())
        return;
    store.headroom = 0;
    if (store.length > store.frontier && !with_files(set_length, &store.frontier) && errno == ENOENT &&
        !membership.launched)
        warn_once("%s was removed, moved or out of reach when the program ended", store.file.path);
}

static void obey(struct process_header *owner, const char *name)
{
    obeyed = owner;
    snprintf(store.header->pause_owner, sizeof store.header->pause_owner, "%s", name);
    recording_obey(&owner->pause);
}

/* The header is mapped once more, without the lock, for children to inherit. */
static bool take_pause_word(void *)
{
    int descriptor = reopen();
    if (descriptor < 0)
        return false;
    struct process_header *own = pages_map(descriptor, 0, sizeof *own, true);
    close(descriptor);
    if (own)
        obey(own, store.name);
    return own;
}

static bool owns_pause_word(void)
{
    return strcmp(store.header->pause_owner, store.name) == 0;
}

uint32_t *store_own_pause_word(void)
{
    if (!store.header || (!owns_pause_word() && !with_files(take_pause_word, nullptr)))
        return nullptr;
    return &obeyed->pause;
}

void store_connect(void)
{
    is_connected = true;
    if (store.header)
        STORE(store.header->connected, 1, RELAXED);
}

void store_keep_access(void)
{
    if (store.header && !store_is_confined() && geteuid() == 0)
        refuge_hold(membership.folder);
}

uint64_t *store_cpu_counted(void)
{
    return store.header ? &store.header->cpu_counted : nullptr;
}

/* No plain load, since it must come after all that went before. */
static bool run_is_paused(void)
{
    return __atomic_fetch_or(&membership.run->paused, 0, __ATOMIC_SEQ_CST);
}

/* A pause reaches the descendants of the process that asked for it. A shell never asks, and following it
 * would cut a process off from the children that it has started before its first pause. */
static void choose_pause_word(const struct ancestor *ancestors, size_t count)
{
    char name[FILE_NAME_SIZE];
    if (obeyed && LOAD(obeyed->connected, RELAXED)) {
        snprintf(name, sizeof name, "%.*s", (int)sizeof name - 1, obeyed->pause_owner);
        obey(obeyed, name);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct process_header *owner = kin_pause_owner(membership.folder, store.header, ancestors[i], name);
        if (owner) {
            obey(owner, name);
            return;
        }
    }
    /* `ittprof control` sets the run's word and then those of the files it finds, so one of us sees the
     * other. */
    for (uint32_t set = 0, wanted; (wanted = run_is_paused()) != set; set = wanted)
        pause_word_set(&store.header->pause, wanted);
    if (!take_pause_word(nullptr))
        recording_obey(&store.header->pause);
}

/* Under the first name that no earlier image with this pid has taken. */
static int create_next(const struct process_header *header)
{
    char name[FILE_NAME_SIZE];
    for (store.image = 0;; store.image++) {
        kin_file_name(name, header, header->pid, store.image);
        if (!path_format(store.file.path, "%s/%s", store.in_refuge ? "." : membership.folder, name))
            return -1;
        int descriptor = store.in_refuge ? refuge_create(&store.file) : file_create(&store.file);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

static bool create_file(const struct process_header *header)
{
    int descriptor = create_next(header);
    if (descriptor < 0 && refuge_is_held()) {
        store.in_refuge = true;
        descriptor = create_next(header);
    }
    if (descriptor < 0)
        return false;
    store.name = strrchr(store.file.path, '/') + 1;
    store.headroom = store.in_refuge || process_is_privileged() ? PRIVILEGED_HEADROOM : HEADROOM;
    store.length = length_for(page_size());
    flock(descriptor, LOCK_EX);
    unsigned char *start = nullptr;
    /* `record` trims only a file that has its header, so that comes before the length. */
    bool made = ftruncate(descriptor, (off_t)page_size()) == 0 &&
                (start = pages_map(descriptor, 0, 2 * page_size(), false)) &&
                pages_commit(start, page_size()) && memcpy(start, header, sizeof *header) &&
                ftruncate(descriptor, (off_t)store.length) == 0;
    int error = errno;
    close(descriptor);
    if (!made) {
        if (start)
            pages_put(start, 2 * page_size());
        if (store.in_refuge)
            refuge_remove(&store.file);
        else
            unlink(store.file.path);
        return errno = error, false;
    }
    store.header = (struct process_header *)start;
    store.frontier = page_size();
    store.tail = start + page_size();
    return true;
}

static bool open_aside(void *start)
{
    static struct ancestor ancestors[ANCESTOR_LIMIT];
    static struct process_header header;
    bool forked = membership.run;
    size_t count = process_ancestors(ancestors, forked ? 1 : ANCESTOR_LIMIT);
    if (!forked && !join_run(&membership, ancestors, count))
        return false;
    if ((errno = (int)claim(page_size())))
        return false;

    header = (struct process_header){file_start_now(PROCESS_MAGIC),
                                     .identity = ancestors[0].identity,
                                     .pid = ancestors[0].pid,
                                     .parent_pid = (uint32_t)getppid(),
                                     .rank = job_rank(),
                                     .flags = forked ? PROCESS_FORKED : 0,
                                     .connected = is_connected,
                                     .job_size = job_size()};
    const struct clock_pair *pair = start;
    header.start.wall_ns -= header.start.ns - pair->ns;
    header.start.ns = pair->ns;
    header.ticks = pair->ticks;
    header.start.run = membership.run->start.run;
    system_host(header.host, sizeof header.host);
    header.start.check = process_check(&header);
    /* Both are ordered with the making of the file, for a reader that finds it without a header. */
    __atomic_fetch_add(&membership.run->opening, 1, __ATOMIC_SEQ_CST);
    bool created = create_file(&header);
    __atomic_fetch_sub(&membership.run->opening, 1, __ATOMIC_SEQ_CST);
    if (!created)
        return false;
    run_list_file(membership.folder, header.rank, store.name);
    if (store.image)
        store.header->cpu_counted = kin_cpu_counted(membership.folder, store.header, store.image - 1);
    choose_pause_word(ancestors, count);
    return true;
}

bool store_open(struct clock_pair start, struct block *first)
{
    memset(&store, 0, sizeof store);
    recording_obey(obeyed ? &obeyed->pause : nullptr);
    recording_divert(false);
    if (!with_files(open_aside, &start)) {
        store_stop((uint32_t)errno);
        return false;
    }
    *first =
        (struct block){(unsigned char *)store.header + FIRST_CHUNK, page_size() - FIRST_CHUNK, FIRST_CHUNK};
    return true;
}
