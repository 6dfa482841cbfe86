#include "cli/place.h"

#include <errno.h>
#include <unistd.h>

#include "cli/units.h"
#include "os/clock.h"
#include "os/file.h"
#include "reader/finish.h"
#include "run/job.h"
#include "run/run.h"

/* Sets errno to EEXIST if the folder holds another run. It does if it has had this rank, even from a job that
 * cannot be told from this one. */
static bool start_run(struct place *place, uint64_t job, uint64_t max_size, bool paused)
{
    place->is_new = access(place->shown, F_OK) != 0;
    if (!path_absolute(place->absolute, place->shown))
        return false;
    place->is_first = run_create(place->absolute, job, 0, max_size, paused);
    if (!place->is_first && (errno != EEXIST || !job))
        return false;
    struct run_header run;
    if (!run_read(place->absolute, &run)) {
        int error = errno;
        if (place->is_first && !job)
            place_undo(place);
        return errno = error == EPROTO ? EEXIST : error, false;
    }
    place->run = run.start.run;
    if (!place->is_first && place->run != job)
        return errno = EEXIST, false;
    return !job || run_add_rank(place->absolute, place->rank);
}

static const char *cause_text(int error)
{
    if (error == ELOOP)
        return "it leads through a link that another user made";
    if (error == ENODEV)
        return "its file system has no shared mappings; record to a local folder, and copy that afterwards";
    return strerror(error);
}

bool place_choose(struct place *place, const char *output, uint64_t max_size, bool paused)
{
    uint64_t job = job_identity();
    bool started = false;
    place->rank = job ? job_rank() : -1;
    if (output) {
        started = path_format(place->shown, "%s", output) && start_run(place, job, max_size, paused);
    } else {
        clock_learn_zone();
        errno = EEXIST;
        for (unsigned attempt = 0; !started && errno == EEXIST; attempt++)
            started = run_fresh_name(place->shown, attempt) && start_run(place, job, max_size, paused);
    }
    if (started)
        return true;
    if (errno == EEXIST)
        return fail("%s holds another run: remove it, or name another folder", place->shown);
    return fail("cannot record to %s: %s", place->shown, cause_text(errno));
}

void place_undo(const struct place *place)
{
    char path[PATH_MAX];
    if ((place->rank < 0 || run_remove_rank(place->absolute, place->rank)) &&
        path_format(path, "%s/" RUN_FILE, place->absolute) && unlink(path) == 0 && place->is_new)
        rmdir(place->absolute);
}

/* As one word for a shell. The caller frees it. */
static char *shell_word(const char *path)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    bool quoted = path[strspn(path, plain)];
    char *word = memory_get(4 * strlen(path) + 5),
         *at = stpcpy(stpcpy(word, quoted ? "'" : ""), *path == '-' ? "./" : "");
    for (; *path; path++)
        at = *path == '\'' ? stpcpy(at, "'\\''") : mempcpy(at, path, 1);
    stpcpy(at, quoted ? "'" : "");
    return word;
}

static void warn_of_losses(const struct place *place, const struct problems *problems)
{
    if ((!problems->stop_cause && !problems->lost_events) ||
        (place->rank >= 0 && !run_is_first_to_warn(place->absolute)))
        return;
    char *whose = place->rank < 0 ? nullptr : format_string(" in rank %d alone", place->rank);
    if (problems->stop_cause)
        say("warning: recording stopped early: %s; %s events and %s samples were lost%s",
            stop_cause_text(problems->stop_cause), show_count(problems->lost_events).text,
            show_count(problems->lost_samples).text, whose ? whose : "");
    else
        say("warning: %s events were lost%s, being over 1 GiB each", show_count(problems->lost_events).text,
            whose ? whose : "");
    free(whose);
}

void place_finish(const struct place *place)
{
    struct recording recording;
    if (access(place->absolute, F_OK) != 0) {
        if (place->is_first)
            say("warning: %s was removed or moved while recording, and its events with it", place->shown);
        return;
    }
    if (place->rank < 0 ? recording_open(&recording, place->absolute)
                        : recording_open_rank(&recording, place->absolute, place->rank)) {
        uint64_t size = recording_finish(&recording);
        char *word = shell_word(place->shown);
        warn_of_losses(place, &recording.problems);
        struct shown what = place->rank >= 0 ? (struct shown){"this job's ranks"}
                            : size           ? show_bytes(size)
                                             : (struct shown){"nothing"};
        if (place->is_first)
            say("recorded %s in %s; next: ittprof report %s", what.text, place->shown, word);
        free(word);
    }
    recording_close(&recording);
}
