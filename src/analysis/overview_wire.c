/* An overview on its way from one worker to another. */
#include "analysis/overview.h"
#include "analysis/partial.h"

static void put_lane(struct wire *wire, const struct lane *lane)
{
    WIRE_PUT(wire, *lane);
    wire_put_text(wire, lane->process.command);
    wire_put_text(wire, lane->track.name);
    for (const struct bin *bin = lane->bins; bin < lane->bins + OVERVIEW_BINS; bin++) {
        WIRE_PUT(wire, *bin);
        for (size_t i = 0; i < BIN_SHARES && bin->shares[i].label; i++)
            partial_put_label(wire, bin->shares[i].label);
    }
}

static void merge_lane(struct merger *merger, struct overview *overview, unsigned shift)
{
    struct wire *wire = merger->wire;
    struct lane lane = WIRE_GET(wire, struct lane);
    lane.process = (struct process){lane.process.pid, lane.process.rank, .command = wire_get_text(wire)};
    lane.track.name = wire_get_text(wire);
    lane.bins = memory_resize(nullptr, OVERVIEW_BINS, sizeof *lane.bins);
    for (struct bin *bin = lane.bins; bin < lane.bins + OVERVIEW_BINS; bin++) {
        *bin = WIRE_GET(wire, struct bin);
        for (size_t i = 0; i < BIN_SHARES && bin->shares[i].label; i++)
            bin->shares[i].label = merger_label(merger);
    }
    overview_add_lane(overview, &lane, shift);
    free(lane.bins);
}

void overview_put(struct wire *wire, struct overview *overview)
{
    overview_settle(overview);
    WIRE_PUT(wire, overview->end);
    WIRE_PUT(wire, overview->shift);
    put_lane(wire, &overview->others);
    WIRE_PUT(wire, overview->binned.count);
    ARRAY_EACH (lane, overview->binned)
        put_lane(wire, *lane);
    WIRE_PUT(wire, overview->series.count);
    ARRAY_EACH (series, overview->series) {
        WIRE_PUT(wire, **series);
        wire_put_text(wire, (*series)->key.domain);
        wire_put_text(wire, (*series)->key.name);
    }
}

void overview_merge(struct merger *merger, struct overview *overview)
{
    struct wire *wire = merger->wire;
    overview_settle(overview);
    uint64_t end = WIRE_GET(wire, uint64_t);
    unsigned shift = WIRE_GET(wire, unsigned);
    overview->end = MAX(overview->end, end);
    merge_lane(merger, overview, shift);
    WIRE_EACH (wire) {
        merge_lane(merger, overview, shift);
    }
    WIRE_EACH (wire) {
        struct series series = WIRE_GET(wire, struct series);
        series.key.domain = wire_get_text(wire);
        series.key.name = wire_get_text(wire);
        overview_add_series(overview, &series, shift);
    }
}
