/* Numbers for people to read. */
#pragma once

#include "base/base.h"

struct shown {
    char text[40];
};

/* 1,234,567 */
struct shown show_count(uint64_t count);
/* 12.3 ms */
struct shown show_time(uint64_t ns);
/* 4.50 MiB */
struct shown show_bytes(uint64_t bytes);
/* 12.3% */
struct shown show_percent(double percent);
