#include <errno.h>

#include "cli/cli.h"
#include "format/pause.h"
#include "os/process.h"
#include "run/run.h"

/* The run's word comes before the listing. A process that starts meanwhile makes its file and then reads that
 * word, so one way or the other it is switched. */
static bool switch_all(const char *folder, bool paused)
{
    struct recording recording;
    bool done = recording_open(&recording, folder);
    struct run_header *run = done ? run_map(folder) : nullptr;
    if (done && !run)
        done = fail("cannot control %s: %s", folder, strerror(errno));
    recording_close(&recording);
    if (!done)
        return false;
    STORE(run->paused, paused, SEQ_CST);
    run_unmap(run);

    done = recording_open(&recording, folder);
    size_t elsewhere = 0, here = 0;
    uint64_t boot = system_boot();
    bool remote = !folder_is_local(folder);
    ARRAY_EACH (file, recording.files) {
        /* On a network file system, our copy of another host's page would overwrite what it records. */
        const struct file_facts *facts = &recording.facts.items[file - recording.files.items];
        if (remote && facts->sound && facts->boot != boot) {
            elsewhere += !facts->sealed;
            continue;
        }
        here++;
        struct process_header *process = process_header_map(folder, *file);
        if (process) {
            pause_word_set(&process->pause, paused);
            process_header_unmap(process);
        } else if (errno != EPROTO) { /* one that has no header yet will read the run's word */
            done = fail("cannot control %s/%s: %s", folder, *file, strerror(errno));
        }
    }
    recording_close(&recording);
    if (elsewhere)
        say("%sthe processes of other hosts are not switched: run this on each host",
            here ? "warning: " : "");
    return done && (here || !elsewhere);
}

int run_control(const struct command *command, int count, char **arguments)
{
    int first = options_parse(command, count, arguments, (const struct option_spec[]){{0}}, nullptr, false);
    if (count - first != 2)
        usage_error(command, "expected a recording's folder, then pause or resume");
    const char *action = arguments[first + 1];
    if (strcmp(action, "pause") != 0 && strcmp(action, "resume") != 0)
        usage_error(command, "expected pause or resume, not '%s'%s", action,
                    suggest_choice("pause or resume", action));
    return switch_all(arguments[first], strcmp(action, "pause") == 0) ? EXIT_DONE : EXIT_FAILED;
}
