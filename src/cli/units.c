#include "cli/units.h"

#include <stdio.h>

struct shown show_count(uint64_t count)
{
    struct shown shown = {""};
    char digits[24], *at = shown.text;
    int length = snprintf(digits, sizeof digits, "%lu", count);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return shown;
}

/* Three digits, in the largest of the units that leaves at least one before the point. */
static struct shown scaled(uint64_t amount, double step, const char *const *units)
{
    struct shown shown;
    double value = (double)amount;
    size_t unit = 0;
    for (; units[unit + 1] && value >= 999.5; unit++)
        value /= step;
    snprintf(shown.text, sizeof shown.text, "%.*f %s",
             !unit || value >= 99.95 ? 0
             : value >= 9.995        ? 1
                                     : 2,
             value, units[unit]);
    return shown;
}

struct shown show_time(uint64_t ns)
{
    return scaled(ns, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct shown show_bytes(uint64_t bytes)
{
    return scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

struct shown show_percent(double percent)
{
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "%.1f%%", percent);
    return shown;
}
