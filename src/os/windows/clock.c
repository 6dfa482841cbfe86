#include "os/windows/win32.h"

#include "os/clock.h"

enum { FILETIME_NS = 100 };

uint64_t clock_monotonic(void)
{
    static int64_t known;
    LARGE_INTEGER now, frequency = {.QuadPart = LOAD(known, RELAXED)};
    if (unlikely(!frequency.QuadPart) && QueryPerformanceFrequency(&frequency))
        STORE(known, frequency.QuadPart, RELAXED);
    QueryPerformanceCounter(&now);
    if (likely(frequency.QuadPart == SECOND / 100)) /* nearly always, since Windows 10 */
        return (uint64_t)now.QuadPart * 100;
    return (uint64_t)((__int128)now.QuadPart * SECOND / frequency.QuadPart);
}

/* Going on by the counter from a clock that ticks every 100 ns would let time run backwards. */
bool clock_counter_is_trusted(void)
{
    return false;
}

uint64_t clock_wall(void)
{
    const uint64_t seconds_from_1601_to_1970 = 11644473600;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return (ticks_of(now) - seconds_from_1601_to_1970 * (SECOND / FILETIME_NS)) * FILETIME_NS;
}

int64_t clock_zone_offset(void)
{
    FILETIME now, local;
    GetSystemTimeAsFileTime(&now);
    if (!FileTimeToLocalFileTime(&now, &local))
        return 0;
    return (int64_t)(ticks_of(local) - ticks_of(now)) / (SECOND / FILETIME_NS);
}

void clock_sleep(uint64_t ns)
{
    Sleep((DWORD)((ns + MILLISECOND - 1) / MILLISECOND));
}
