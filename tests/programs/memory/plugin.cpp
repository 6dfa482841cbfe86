/* C++ for a C program to load: the program's own scope has no operator new. */
#include <cstdint>
#include <new>

#include "memory/common.h"

static int handled;

extern "C" STEP __attribute__((constructor)) void in_dlopen()
{
    KEEP(new char[MIB]);
}

extern "C" int use_cxx()
{
    struct alignas(512) wide {
        char byte;
    } *aligned = new wide;
    CHECK(reinterpret_cast<uintptr_t>(aligned) % 512 == 0);
    delete aligned;
    volatile size_t too_much = SIZE_MAX / 4;
    handled = 0;
    std::set_new_handler([] { handled++, std::set_new_handler(nullptr); });
    try {
        KEEP(new char[too_much]);
    } catch (const std::bad_alloc &) {
        return handled;
    }
    return 0;
}
