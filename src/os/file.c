#include "os/file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

bool path_format(char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

uint64_t disk_beyond_reserve(uint64_t available, uint64_t blocks, uint64_t block_size)
{
    uint64_t reserve = MIN(GIB, (blocks + 19) / 20 * block_size);
    /* A file system without a size, such as ramfs, reports no blocks. */
    return blocks == 0 ? UINT64_MAX : available - MIN(available, reserve);
}
