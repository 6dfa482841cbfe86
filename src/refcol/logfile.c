/* Unlike a recording, this file cannot be sparse, so growing it needs a descriptor. One is held, which
 * outlives setuid and chroot. It is checked before each use, and once the program has closed it, the file is
 * opened aside each time. */
#include "refcol/logfile.h"

#include <errno.h>

#include "base/parse.h"
#include "format/layout.h"
#include "os/aside.h"
#include "os/bus.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/pages.h"
#include "os/process.h"
#include "os/warn.h"

#define LARGEST_WINDOW (256 * KIB) /* stays in the cache between being blanked and being filled */

static char folder[PATH_MAX]; /* a forked child keeps it, wherever it has moved since */
static struct known_file file;
static int held = -1;
static struct text opening, closing;
static char blanks[16 * KIB];
static uint64_t size, data_end, closing_at, max_size, disk_left;
static bool moving_closing;
static struct window *poked;

struct job {
    bool (*work)(int descriptor, void *argument);
    void *argument;
};

static bool reopen_for(void *argument)
{
    const struct job *job = argument;
    int descriptor = file_reopen(&file);
    if (descriptor < 0)
        return errno = errno == ENOENT || errno == EACCES ? STOP_FILE_GONE : errno, false;
    bool done = job->work(descriptor, job->argument);
    file_close(descriptor);
    return done;
}

static bool with_descriptor(bool (*work)(int descriptor, void *argument), void *argument)
{
    if (held >= 0 && file_is(&file, held)) {
        if (work(held, argument))
            return true;
        if (file_is(&file, held))
            return false;
    }
    held = -1;
    return run_aside(reopen_for, &(struct job){work, argument});
}

static bool write_text(int descriptor, struct text text, uint64_t offset)
{
    if (offset + text.length > file_size_limit())
        return errno = STOP_FILE_LIMIT, false;
    return file_write_at(descriptor, text.data, text.length, offset) == text.length;
}

static bool start_empty(int descriptor)
{
    data_end = closing_at = opening.length;
    size = opening.length + closing.length;
    return file_resize(descriptor, 0) && write_text(descriptor, opening, 0) &&
           write_text(descriptor, closing, data_end);
}

static bool create(void *suffix)
{
    char stamp[CLOCK_STAMP_SIZE];
    clock_stamp(stamp);
    if (!folder_make(folder))
        return false;
    int descriptor = -1;
    errno = EEXIST;
    for (unsigned n = 0; descriptor < 0; n++) {
        if (errno != EEXIST || !path_format(file.path, "%s/libittnotify_refcol_%s_%u%s%.0u%s", folder, stamp,
                                            process_id(), n ? "_" : "", n, (const char *)suffix))
            return false;
        descriptor = file_create(&file);
    }
    bool started = start_empty(descriptor);
    file_close(descriptor);
    return started;
}

/* The file's path names the folder meanwhile, for the warning. */
static bool choose_folder(void)
{
    const char *wanted = *folder ? folder : process_variable("INTEL_LIBITTNOTIFY_LOG_DIR");
    if (path_format(file.path, "%s", wanted && *wanted ? wanted : ".") && path_absolute(folder, file.path))
        return true;
    *folder = 0; /* or a child would make what was cut short */
    return false;
}

bool logfile_open(bool json)
{
    if (held >= 0 && file_is(&file, held))
        file_close(held); /* the parent's */
    held = -1;
    poked = nullptr;
    moving_closing = false;
    disk_left = UINT64_MAX;
    opening = json ? TEXT("[") : TEXT("");
    closing = json ? TEXT("\n]\n") : TEXT("");
    memset(blanks, json ? ' ' : '\n', sizeof blanks);
    const char *limit = process_variable("ITTPROF_MAX_SIZE");
    bool has_limit = limit && parse_size(limit, &max_size);
    if (limit && *limit && !has_limit)
        warn_once("ITTPROF_MAX_SIZE=%.80s is not a size such as 500MB; logging without a limit", limit);
    if (!has_limit || !max_size)
        max_size = UINT64_MAX;
    if (!choose_folder() || !run_aside(create, json ? ".json" : ".log"))
        return false;
    held = file_hold(&file);
    return true;
}

const char *logfile_path(void)
{
    return file.path;
}

bool window_repair(struct window *window, const void *address)
{
    if (!window || (uintptr_t)address - (uintptr_t)window->pages >= window->mapped)
        return false;
    STORE(window->torn, true, SEQ_CST);
    return pages_replace(window->pages, window->mapped);
}

struct window *logfile_poked_window(void)
{
    return LOAD(poked, RELAXED);
}

/* Takes the file's size as it is. Log rotation empties a file, perhaps while blanks are being added to it, so
 * `*cut` is set if the data is gone and writing goes on from what is left. */
static bool follow_size(int descriptor, bool *cut)
{
    uint64_t now;
    size_t got;
    char first = *blanks;
    if (!file_size(descriptor, &now) || (now != size && !file_read_at(descriptor, &first, 1, 0, &got)))
        return false;
    bool emptied = now != size && first == *blanks && data_end;
    if (!(*cut = emptied || now < size))
        return size = now, true;
    if (emptied)
        return start_empty(descriptor);
    data_end = closing_at = MIN(data_end, now);
    size = data_end + closing.length;
    return file_resize(descriptor, data_end) && write_text(descriptor, closing, data_end);
}

struct poke {
    struct window *window;
    uint64_t offset;
    struct text text;
};

static bool poke_by_call(int descriptor, void *argument)
{
    const struct poke *poke = argument;
    uint64_t now;
    if (!file_size(descriptor, &now))
        return false;
    if (now >= poke->offset + poke->text.length)
        return write_text(descriptor, poke->text, poke->offset);
    STORE(poke->window->torn, true, SEQ_CST);
    return true;
}

static void poke_mapping(struct window *window, uint64_t place, struct text text)
{
    STORE(poked, window, RELAXED);
    SIGNAL_FENCE();
    memcpy(window->start + place, text.data, text.length);
    SIGNAL_FENCE();
    STORE(poked, nullptr, RELAXED);
}

void logfile_poke(struct window *window, uint64_t place, struct text text)
{
    if (bus_is_caught() ||
        !with_descriptor(poke_by_call, &(struct poke){window, window->offset + place, text}))
        poke_mapping(window, place, text);
}

struct growth {
    struct window *window;
    size_t need, wanted, reserve;
    bool may_fault;
};

/* Adds blanks up to `target` or a limit. Returns the cause to give if they turn out too few. */
static uint32_t add_blanks(int descriptor, uint64_t target)
{
    disk_allowance(folder, &disk_left);
    uint64_t disk = size + MIN(disk_left, INT64_MAX), limit = file_size_limit();
    uint64_t allowed = MIN(MIN(target, max_size), MIN(disk, limit));
    if (allowed > size) {
        disk_left -= allowed - size;
        if (!file_append_copies(descriptor, (struct text){blanks, sizeof blanks}, allowed - size))
            return (uint32_t)errno;
        size = allowed; /* so that any other size shows a cut from outside */
    }
    return allowed == limit ? STOP_FILE_LIMIT : allowed == max_size ? STOP_MAX_SIZE : STOP_DISK_RESERVE;
}

/* Through a window it is two stores in a row, so the file is hardly ever seen with two closing brackets. */
static bool move_closing(int descriptor, void *window_or_null)
{
    struct window *window = window_or_null;
    uint64_t to = size - closing.length;
    struct text erased = {blanks, MIN(closing.length, to - closing_at)};
    moving_closing = true;
    if (erased.length && window) {
        poke_mapping(window, closing_at - data_end, closing); /* or a page fault could come between the two */
        poke_mapping(window, to - data_end, closing);
        poke_mapping(window, closing_at - data_end, erased);
    } else if (erased.length &&
               (!write_text(descriptor, closing, to) || !write_text(descriptor, erased, closing_at))) {
        return moving_closing = false;
    }
    closing_at = to;
    SIGNAL_FENCE();
    moving_closing = false;
    return true;
}

void logfile_recover(void)
{
    if (moving_closing)
        with_descriptor(move_closing, nullptr);
}

/* Windows of the full size end on a multiple of it, so that the kernel can give each one large page. */
static uint64_t target_size(const struct growth *growth, uint64_t beyond)
{
    if (!growth->reserve)
        return data_end + growth->wanted + beyond;
    if (growth->wanted < LARGEST_WINDOW)
        return round_up(data_end + growth->wanted + beyond, page_size());
    return round_up(data_end + MAX(growth->need, LARGEST_WINDOW / 2) + beyond, LARGEST_WINDOW);
}

/* The descriptor may be closed under it at any point, and it is then run again. */
static bool grow(int descriptor, void *argument)
{
    const struct growth *growth = argument;
    struct window *window = growth->window;
    uint64_t beyond = growth->reserve + closing.length;
    uint32_t cause;
    bool cut;
    if (!follow_size(descriptor, &cut))
        return false;
    do {
        cause = add_blanks(descriptor, target_size(growth, beyond));
        if (!follow_size(descriptor, &cut))
            return false;
    } while (cut);

    uint64_t first_page = data_end & ~(page_size() - 1);
    *window = (struct window){
        .offset = data_end, .room = size - MIN(size, data_end + beyond), .mapped = size - first_page};
    if (window->room < growth->need) /* the blanks stay behind the bracket, until the file is trimmed */
        return errno = (int)cause, false;
    if (!(window->pages = pages_map(descriptor, first_page, window->mapped, false)))
        return false;
    window->start = window->pages + (data_end - first_page);
    pages_prefault(window->pages, window->mapped);
    if (move_closing(descriptor, growth->may_fault ? window : nullptr))
        return true;
    pages_put(window->pages, window->mapped);
    return false;
}

bool logfile_extend(struct window *window, size_t need, bool exact)
{
    size_t usual = MIN(LARGEST_WINDOW, MAX(data_end / 2, 3 * KIB));
    return with_descriptor(grow, &(struct growth){window, need, exact ? need : MAX(need, usual),
                                                  exact ? 0 : TRAILER_ROOM, bus_is_caught()});
}

void logfile_close_window(struct window *window)
{
    /* After this, any thread that holds a claim has also published its use of the window. */
    uint64_t claimed = __atomic_fetch_or(&window->claimed, WINDOW_CLOSED, __ATOMIC_SEQ_CST);
    if (!window->counted)
        data_end = window->offset + (claimed & ~WINDOW_CLOSED);
    SIGNAL_FENCE(); /* for a thread that takes over from this one */
    window->counted = true;
}

static bool trim(int descriptor, void *argument)
{
    struct text trailer = *(const struct text *)argument;
    if (file_was_removed(descriptor))
        return errno = STOP_FILE_GONE, false;
    bool cut;
    if (!follow_size(descriptor, &cut))
        return false;
    if (closing.length && trailer.length && data_end == opening.length)
        trailer = (struct text){trailer.data + 1, trailer.length - 1}; /* no comma before the first event */
    uint64_t end = data_end + (write_text(descriptor, trailer, data_end) ? trailer.length : 0);
    if (!write_text(descriptor, closing, end))
        return false;
    uint64_t stale = MAX(closing_at, end + closing.length), stale_end = closing_at + closing.length;
    closing_at = end;
    if (file_resize(descriptor, end + closing.length))
        return size = end + closing.length, true;
    if (stale < stale_end) /* the blanks stay, but not a second bracket */
        write_text(descriptor, (struct text){blanks, stale_end - stale}, stale);
    return false;
}

bool logfile_trim(struct text trailer)
{
    return with_descriptor(trim, &trailer);
}
