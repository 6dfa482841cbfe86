#include "analysis/workers.h"

#include "analysis/overview.h"
#include "analysis/partial.h"
#include "host/progress.h"
#include "os/file.h"
#include "os/process.h"

/* The workers from `worker` on, for the files from `first` to just before `end`. */
struct share {
    size_t worker, workers, first, end;
};

/* Structures are sent as they are, so both ends must lay them out alike. */
static const struct build {
    char version[32];
    uint64_t summary_size, real_digits;
} build = {ITTPROF_VERSION, sizeof(struct summary), __LDBL_MANT_DIG__};

#define FILTER_STRINGS(filter)                                                 \
    {&(filter).pids, &(filter).ranks,    &(filter).threads, &(filter).domains, \
     &(filter).task, &(filter).split_by, &(filter).metric}

uint64_t file_cost(const struct file_facts *facts, const struct filter *filter)
{
    enum { OPENING = 16 * KIB };
    return file_is_wanted(facts, filter) ? facts->size + OPENING : 0;
}

static void put_order(struct wire *wire, const struct summary *summary, struct share share)
{
    const struct recording *recording = summary->recording;
    struct filter filter = *summary->filter;
    const char **strings[] = FILTER_STRINGS(filter);
    char folder[PATH_MAX];
    WIRE_PUT(wire, build);
    WIRE_PUT(wire, share);
    WIRE_PUT(wire, summary->nested);
    WIRE_PUT(wire, (bool){summary->overview});
    WIRE_PUT(wire, filter);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        wire_put_string(wire, *strings[i]);
    WIRE_PUT(wire, recording->start);
    wire_put_string(wire, path_absolute(folder, recording->folder) ? folder : recording->folder);
    for (size_t i = share.first; i < share.end; i++) {
        wire_put_string(wire, recording->files.items[i]);
        WIRE_PUT(wire, recording->facts.items[i]);
        wire_put_text(wire, recording->facts.items[i].host);
    }
}

static struct share get_order(struct wire *wire, struct recording *recording, struct filter *filter,
                              bool *tree, bool *over_time)
{
    const char **strings[] = FILTER_STRINGS(*filter);
    struct share share = WIRE_GET(wire, struct share);
    *tree = WIRE_GET(wire, bool);
    *over_time = WIRE_GET(wire, bool);
    *filter = WIRE_GET(wire, struct filter);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = wire_get_string(wire);
    recording->start = WIRE_GET(wire, struct file_start);
    recording->folder = wire_get_string(wire);
    for (size_t i = share.first; i < share.end; i++) {
        *ARRAY_ADD(recording->files) = wire_get_string(wire);
        struct file_facts *facts = ARRAY_ADD(recording->facts);
        *facts = WIRE_GET(wire, struct file_facts);
        facts->host = wire_get_text(wire);
    }
    return (struct share){share.worker, share.workers, 0, share.end - share.first};
}

/* Takes about half of the work from the end of `share`, with as many of its workers as that deserves. */
static struct share halve(struct share *share, const struct summary *summary)
{
    const struct file_facts *facts = summary->recording->facts.items;
    double all = 0, kept = 0;
    for (size_t i = share->first; i < share->end; i++)
        all += (double)file_cost(&facts[i], summary->filter);
    size_t staying = share->workers - share->workers / 2, cut = share->first;
    for (double wanted = all * (double)staying / (double)share->workers; cut < share->end - 1; cut++) {
        double cost = (double)file_cost(&facts[cut], summary->filter);
        if (cut > share->first && kept + cost / 2 >= wanted)
            break;
        kept += cost;
    }
    staying = all > 0 ? (size_t)((double)share->workers * kept / all + 0.5) : staying;
    staying = MAX(staying, share->workers - MIN(share->workers - 1, share->end - cut));
    staying = MIN(MIN(staying, cut - share->first), share->workers - 1);
    struct share later = {share->worker + staying, share->workers - staying, cut, share->end};
    *share = (struct share){share->worker, staying, share->first, cut};
    return later;
}

static bool merge_answer(const struct team *team, int64_t handle, struct summary *summary)
{
    struct wire answer = {};
    bool collected = team->collect(handle, &answer);
    if (collected)
        partial_merge(&answer, summary);
    wire_free(&answer);
    return collected;
}

static bool read_share(const struct team *team, struct summary *summary, struct share share)
{
    ARRAY(int64_t) helpers = {};
    while (share.workers > 1 && share.end - share.first > 1) {
        struct share kept = share, later = halve(&kept, summary);
        struct wire order = {};
        put_order(&order, summary, later);
        int64_t handle = team->start(team, later.worker, &order);
        wire_free(&order);
        if (handle < 0)
            break;
        *ARRAY_ADD(helpers) = handle;
        share = kept;
    }
    /* The first worker has seen these files. One that cannot is on a host without the folder. */
    bool done = summary_read(summary, share.first, share.end) || !share.worker;
    if (!done) {
        char host[64];
        system_host(host, sizeof host);
        say("worker %zu on %s cannot read the files of %s", share.worker, host, summary->recording->folder);
    }
    while (done && helpers.count)
        done = merge_answer(team, helpers.items[--helpers.count], summary);
    free(helpers.items);
    return done;
}

bool workers_read(const struct team *team, struct summary *summary)
{
    const struct recording *recording = summary->recording;
    progress_begin(recording_size(recording, summary->filter));
    bool done = read_share(team, summary, (struct share){0, team->size, 0, recording->files.count});
    progress_end();
    return done;
}

bool workers_serve(const struct team *team, struct wire *order, struct wire *answer)
{
    if (memcmp(wire_get(order, sizeof build), &build, sizeof build) != 0)
        return fail("the workers are not all of one version and one kind of processor");
    struct recording recording = {};
    struct filter filter;
    struct summary summary;
    struct overview overview;
    bool tree, over_time;
    order->pool = &recording.pool;
    struct share share = get_order(order, &recording, &filter, &tree, &over_time);
    summary_start(&summary, &recording, &filter, tree);
    overview_start(&overview, &filter);
    summary.overview = over_time ? &overview : nullptr;
    bool done = read_share(team, &summary, share);
    if (done)
        partial_put(answer, &summary);
    overview_free(&overview);
    summary_free(&summary);
    recording_close(&recording);
    return done;
}
