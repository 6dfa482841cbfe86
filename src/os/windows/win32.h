/* What the files of this folder share. It comes first, since <windows.h> has a TEXT of its own.
 *
 * Nothing that runs under the guard may take the loader's lock: a thread that holds that one may be calling
 * us from a DllMain. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <windows.h>
#undef TEXT

#include "os/system.h"
#include "os/wide.h"

/* Turns the last error of Win32 into the nearest errno value, and returns false. */
bool failed(void);

/* A handle's upper half is never used. -1 is INVALID_HANDLE_VALUE. */
static inline HANDLE handle_of(int descriptor)
{
    return (HANDLE)(intptr_t)descriptor;
}

static inline uint64_t ticks_of(FILETIME time)
{
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

/* Copies a path to a buffer of PATH_MAX bytes, with forward slashes. */
bool path_from_wide(char *path, const wchar_t *wide, size_t length);
/* When the thread was made, which tells it from others with its id. 0 if no thread of ours lives under it. */
uint64_t thread_birth(uint32_t tid);
#define BIRTH_UNKNOWN UINT64_MAX /* the system would not say */
