#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

size_t file_read(const char *path, void *data, size_t size)
{
    int descriptor = file_open_to_read(path);
    if (descriptor < 0)
        return 0;
    size_t done = 0;
    for (ssize_t got; done < size && (got = read(descriptor, (char *)data + done, size - done)) > 0;)
        done += (size_t)got;
    close(descriptor);
    return done;
}

size_t file_read_text(const char *path, char *text, size_t size)
{
    size_t length = file_read(path, text, size - 1);
    text[length] = 0;
    return length;
}

bool file_read_at(int descriptor, void *data, size_t size, uint64_t offset, size_t *got)
{
    ssize_t length = pread(descriptor, data, size, (off_t)offset);
    *got = (size_t)MAX(length, 0);
    return length >= 0;
}

size_t file_write_at(int descriptor, const void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t wrote = pwrite(descriptor, (const char *)data + done, size - done, (off_t)(offset + done));
        if (wrote <= 0)
            break;
        done += (size_t)wrote;
    }
    return done;
}

bool file_append_copies(int descriptor, struct text block, size_t size)
{
    if (fcntl(descriptor, F_SETFL, O_APPEND) != 0)
        return false;
    for (ssize_t wrote = 1; size && wrote > 0; size -= (size_t)MAX(wrote, 0)) {
        struct iovec copies[32];
        int count = 0;
        for (size_t left = size; left && count < (int)COUNT_OF(copies); left -= copies[count++].iov_len)
            copies[count] = (struct iovec){(void *)block.data, MIN(left, block.length)};
        wrote = writev(descriptor, copies, count);
    }
    return fcntl(descriptor, F_SETFL, 0) == 0 && !size; /* Linux would have pwrite append too */
}

bool file_size(int descriptor, uint64_t *size)
{
    struct stat status;
    bool known = fstat(descriptor, &status) == 0;
    *size = known ? (uint64_t)status.st_size : 0;
    return known;
}

bool file_resize(int descriptor, uint64_t size)
{
    return ftruncate(descriptor, (off_t)size) == 0;
}

bool file_was_removed(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_nlink == 0;
}

void file_close(int descriptor)
{
    int error = errno;
    close(descriptor);
    errno = error;
}

int file_open_to_read(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool path_absolute(char *absolute, const char *path)
{
    size_t length = 0;
    if (*path != '/') {
        if (!getcwd(absolute, PATH_MAX))
            return false;
        length = strlen(absolute);
    }
    length += (size_t)snprintf(absolute + length, PATH_MAX - length, "%s%s", length ? "/" : "", path);
    if (length >= PATH_MAX)
        return errno = ENAMETOOLONG, false;
    /* A trailing slash would make lstat follow a link. */
    while (length > 1 && (absolute[length - 1] == '/' || strcmp(absolute + length - 2, "/.") == 0))
        absolute[--length] = 0;
    return true;
}

bool path_is_planted(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode) || status.st_uid == geteuid() ||
        status.st_uid == 0)
        return false;
    return errno = ELOOP, true;
}

bool folder_make(const char *path)
{
    char part[PATH_MAX];
    if (!path_absolute(part, path))
        return false;
    for (char *slash = part; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        if ((mkdir(part, 0777) != 0 && errno != EEXIST) || path_is_planted(part))
            return false;
    }
    return (mkdir(part, 0700) == 0 || errno == EEXIST) && !path_is_planted(part);
}

void file_learn(struct known_file *file, int descriptor)
{
    struct stat status;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0) {
        file->device = status.st_dev;
        file->inode = status.st_ino;
    }
}

int file_create_in(int folder, struct known_file *file)
{
    int descriptor = openat(folder, file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    file_learn(file, descriptor);
    return descriptor;
}

int file_create(struct known_file *file)
{
    return file_create_in(AT_FDCWD, file);
}

bool file_is(const struct known_file *file, int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_dev == file->device && status.st_ino == file->inode;
}

static int open_plain_in(int folder, const char *path)
{
    int descriptor = openat(folder, path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)))
        return descriptor;
    close(descriptor);
    return errno = EINVAL, -1;
}

int file_open_plain(const char *path)
{
    return open_plain_in(AT_FDCWD, path);
}

int file_reopen_in(int folder, const struct known_file *file)
{
    int descriptor = open_plain_in(folder, file->path);
    if (descriptor < 0 || file_is(file, descriptor))
        return descriptor;
    close(descriptor);
    return errno = ENOENT, -1;
}

int file_reopen(const struct known_file *file)
{
    return file_reopen_in(AT_FDCWD, file);
}

int file_move_high(const struct known_file *file, int descriptor)
{
    enum { FEWEST = 64, MOST = 1024, MARGIN = 8 };
    struct rlimit limit;
    int high = getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur >= FEWEST
                   ? fcntl(descriptor, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur, MOST) - MARGIN)
                   : -1;
    if (file_is(file, descriptor)) /* unless another thread has closed it meanwhile */
        close(descriptor);
    return file_is(file, high) ? high : -1;
}

int file_hold(const struct known_file *file)
{
    return file_move_high(file, file_reopen(file));
}

uint64_t file_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? (uint64_t)limit.rlim_cur : UINT64_MAX;
}

bool disk_allowance(const char *path, uint64_t *bytes)
{
    struct statvfs disk;
    if (statvfs(path, &disk) != 0)
        return false;
    *bytes = disk_beyond_reserve(disk.f_bavail * disk.f_frsize, disk.f_blocks, disk.f_frsize);
    return true;
}
