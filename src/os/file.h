/* Files, as a guest in another program has to handle them. Failures leave their cause in errno.
 * On Windows a descriptor is a handle, and paths are UTF-8. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/base.h"

/* A file that we made, and how to know it again. */
struct known_file {
    char path[PATH_MAX];
    dev_t device;
    ino_t inode;
};

/* Reads up to `size` bytes and returns how many, 0 on failure. */
size_t file_read(const char *path, void *data, size_t size);
/* The same, with a terminating zero. */
size_t file_read_text(const char *path, char *text, size_t size);
/* Sets how many bytes it got, which may be fewer than `size`. */
bool file_read_at(int descriptor, void *data, size_t size, uint64_t offset, size_t *got);
/* Goes on after a partial write. Returns the bytes written, which is less than `size` only on failure. */
size_t file_write_at(int descriptor, const void *data, size_t size, uint64_t offset);

/* Adds copies of `block` at the end of the file, wherever that is by then, up to `size` bytes. */
bool file_append_copies(int descriptor, struct text block, size_t size);

bool file_size(int descriptor, uint64_t *size);
/* Windows refuses to shorten a file that any process has mapped. */
bool file_resize(int descriptor, uint64_t size);
bool file_was_removed(int descriptor);
/* Preserves errno. */
void file_close(int descriptor);
int file_open_to_read(const char *path);

/* Both write to a buffer of PATH_MAX bytes. */
[[nodiscard]] bool path_format(char *path, const char *format, ...) PRINTF(2);
[[nodiscard]] bool path_absolute(char *absolute, const char *path);
/* Whether the last part of `path` is a link that another user made. Sets errno if so. */
bool path_is_planted(const char *path);
/* Makes the folder, private to the user, and its missing parents. An existing one is fine. */
bool folder_make(const char *path);

/* Makes `file->path`, which must not exist, private to the user. Returns a descriptor or -1. */
int file_create(struct known_file *file);
/* Opens it again, if its path still leads to the same file. */
int file_reopen(const struct known_file *file);
bool file_is(const struct known_file *file, int descriptor);
/* Opens it under a descriptor far above those that programs get, or returns -1. */
int file_hold(const struct known_file *file);
/* The parts of those three, and their forms for a path below the descriptor of a folder. Not on Windows. */
void file_learn(struct known_file *file, int descriptor);
int file_move_high(const struct known_file *file, int descriptor);
int file_create_in(int folder, struct known_file *file);
int file_reopen_in(int folder, const struct known_file *file);
/* Opens an existing regular file to read and write it, without following a link. */
int file_open_plain(const char *path);

/* The size past which writing would raise SIGXFSZ. */
uint64_t file_size_limit(void);
/* Sets the bytes that may be written beside `path`, leaving 1 GiB or 5% of the disk, whichever is less. */
bool disk_allowance(const char *path, uint64_t *bytes);
/* That rule, for the file of each system. */
uint64_t disk_beyond_reserve(uint64_t available, uint64_t blocks, uint64_t block_size);
