/* The loader's lookup that takes no lock. Its address is NULL before glibc 2.35. */
#pragma once

#include <dlfcn.h>
#include <link.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's name. */
#if !__GLIBC_PREREQ(2, 35)
/* As later versions declare it, so that a build for an old system can sample on a new one. */
struct dl_find_object {
    unsigned long long dlfo_flags;
    void *dlfo_map_start, *dlfo_map_end;
    struct link_map *dlfo_link_map;
    void *dlfo_eh_frame;
    unsigned long long reserved[7];
};

int _dl_find_object(void *address, struct dl_find_object *found);
#endif
/* NOLINTEND(bugprone-reserved-identifier) */

#pragma weak _dl_find_object
