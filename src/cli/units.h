/* Numbers for people to read. */
#pragma once

#include "base/base.h"

struct shown {
    char text[40];
};

#define NOT_SHOWN ((struct shown){"-"})

/* 1234567 */
struct shown show_id(int64_t id);
/* 1,234,567 */
struct shown show_count(uint64_t count);
/* 12.3 ms */
struct shown show_time(uint64_t ns);
/* 4.50 MiB */
struct shown show_bytes(uint64_t bytes);
/* As a time, a size or a number, by its `unit`. Unless `real` it is a whole number. */
struct shown show_amount(long double amount, struct text unit, bool real);
/* 12.3% */
struct shown show_percent(double percent);
