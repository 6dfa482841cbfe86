/* Opening and sealing the chunks of a lane, under the guard. */
#pragma once

#include "recorder/lane.h"

/* One thread's run of chunks. */
struct stream {
    uint32_t thread, tid;
    uint32_t sequence; /* of the next chunk */
    uint64_t taken;    /* bytes of blocks so far */
    /* The one lane that gets large blocks. The others only stand in while it is busy. */
    struct lane *main_lane;
};

/* Picks the clock and returns its first pair. */
struct clock_pair chunks_start(void);
bool chunks_use_counter(void);
uint64_t chunks_clock(void);

/* Seals the lane's chunk and gives it the stream's next, with room for `event`. Fails if the store stops. */
bool lane_renew(struct lane *lane, struct stream *stream, const struct event *event, uint64_t now);
/* Seals the lane's chunk. What is left of its block stays for the next. */
void lane_seal(struct lane *lane);
