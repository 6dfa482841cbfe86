#include "cli/units.h"

#include <stdio.h>

struct shown show_id(int64_t id)
{
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "%ld", id);
    return shown;
}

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

/* Three digits, in the largest of the units that leaves at least one before the point. The first unit may be
 * `whole`, and have no fractions. */
static struct shown scaled(double value, double step, const char *const *units, bool whole)
{
    struct shown shown;
    size_t unit = 0;
    for (; units[unit + 1] && value >= 999.5; unit++)
        value /= step;
    snprintf(shown.text, sizeof shown.text, "%.*f %s",
             (whole && !unit) || value >= 99.95 ? 0
             : value >= 9.995                   ? 1
                                                : 2,
             value, units[unit]);
    return shown;
}

struct shown show_time(uint64_t ns)
{
    if (ns >= 9995 * (uint64_t)SECOND / 10)
        return scaled((double)ns / SECOND / 60, 60, (const char *const[]){"min", "h", nullptr}, false);
    return scaled((double)ns, 1000, (const char *const[]){"ns", "us", "ms", "s", nullptr}, true);
}

struct shown show_bytes(uint64_t bytes)
{
    return scaled((double)bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", nullptr},
                  true);
}

struct shown show_amount(long double amount, struct text unit, bool real)
{
    bool whole = amount >= 0 && amount <= (long double)UINT64_MAX;
    if (whole && text_equal(unit, TEXT("ns")))
        return show_time((uint64_t)amount);
    if (whole && text_equal(unit, TEXT("bytes")))
        return show_bytes((uint64_t)amount);
    if (whole && !real)
        return show_count((uint64_t)amount);
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "%.6Lg", amount);
    return shown;
}

struct shown show_percent(double percent)
{
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "%.1f%%", percent);
    return shown;
}
