/* The types that differ between systems. Each system's header defines:
 *   struct lock, struct interruptions   see os/lock.h
 *   native_mutex                        as large as the system's usual mutex
 *   HAS_WIDE_TEXT                       whether programs also pass names as UTF-16
 *   PRINTF_REFUSED                      what a conversion in a format of the program's must not have
 *   THREAD_LOCAL, THREAD_COPY(name)     to declare a variable of each thread, and to use the caller's */
#pragma once

#ifdef _WIN32
#include "os/windows/system.h"
#else
#include "os/posix/system.h"
#endif
