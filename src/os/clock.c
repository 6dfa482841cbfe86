#include "os/clock.h"

#include <stdio.h>

void clock_read_both(uint64_t *ticks, uint64_t *ns)
{
    /* The narrowest of a few tries is one that no interrupt or cache miss fell into. */
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        uint64_t before = clock_counter(), now = clock_monotonic(), width = clock_counter() - before;
        if (width <= narrowest) {
            narrowest = width;
            *ticks = before + width / 2;
            *ns = now;
        }
    }
}

static uint64_t first_ticks, first_ns;

void quick_clock_enable(void)
{
    clock_read_both(&first_ticks, &first_ns);
}

NOINLINE uint64_t quick_clock_renew(struct quick_clock *clock)
{
    clock->rate = 0;
    SIGNAL_FENCE();
    uint64_t before = clock_counter(), ns = clock_monotonic(), ticks = clock_counter();
    if (!first_ns || ns - first_ns < MILLISECOND)
        return ns;
    double rate = (double)(ns - first_ns) / (double)(ticks - first_ticks);
    if ((double)(ticks - before) * rate < 100) { /* or else something came between */
        clock->ticks = ticks; /* the later one, so that no reading is ahead of a true one */
        clock->ns = ns;
        SIGNAL_FENCE();
        clock->rate = (uint64_t)(rate * 0x1p32);
    }
    return ns;
}

static int64_t zone_offset;

void clock_learn_zone(void)
{
    zone_offset = clock_zone_offset();
}

static int64_t days_in_month(int64_t year, int64_t month)
{
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 ? 28 + leap : 30 + ((month + month / 8) & 1);
}

/* gmtime_r would do, but takes a lock that a forked child may find held. */
void clock_stamp(char stamp[CLOCK_STAMP_SIZE])
{
    int64_t now = (int64_t)(clock_wall() / SECOND) + zone_offset, day = now / 86400, year = 1970, month = 1;
    for (; day >= days_in_month(year, month); month = month % 12 + 1) {
        day -= days_in_month(year, month);
        year += month == 12;
    }
    int64_t date = year * 10000 + month * 100 + day + 1;
    int64_t time = now / 3600 % 24 * 10000 + now / 60 % 60 * 100 + now % 60;
    snprintf(stamp, CLOCK_STAMP_SIZE, "%08u_%06u", (unsigned)date % 100000000, (unsigned)time % 1000000);
}
