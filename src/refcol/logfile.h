/* The drop-in's file. It is grown ahead of its data with blanks, and a JSON file always ends in its closing
 * bracket, so it is valid wherever the process is killed between calls. All of this needs the guard.
 * Failures leave their cause in errno, which may be an enum stop_cause. */
#pragma once

#include "base/list.h"

/* A mapped stretch of the file that lines are being copied into. The struct itself is never freed. */
struct window {
    uint64_t claimed;          /* bytes of `room` that are taken, and WINDOW_CLOSED */
    alignas(64) uint64_t room; /* the rest is only read, so it has a cache line of its own */
    uint64_t offset;           /* of `start` in the file */
    char *start;
    char *pages;
    size_t mapped;
    bool torn;    /* the file was cut from outside, and the pages are now private */
    bool counted; /* it is closed, and the end of the data has moved past its claims */
    struct link link;
};

#define WINDOW_CLOSED (1ULL << 63)

enum { TRAILER_ROOM = 256 };

/* Makes a new file for this process image. */
bool logfile_open(bool json);
const char *logfile_path(void);

/* Maps a window from the end of the data with room for `need` bytes. Unless the window must be `exact`, it
 * gets more, and there is TRAILER_ROOM beyond it. */
bool logfile_extend(struct window *window, size_t need, bool exact);
/* Stops new claims, and makes the end of those so far the end of the data. */
void logfile_close_window(struct window *window);
/* Writes `text` at `start + place`, through the mapping if that is safe, or else by a system call. */
void logfile_poke(struct window *window, uint64_t place, struct text text);
/* Ends the file after its data and `trailer`. */
bool logfile_trim(struct text trailer);
/* Finishes what a thread that was killed under the guard has left half done. */
void logfile_recover(void);

/* For the SIGBUS handler: makes the window's pages writable again, if `address` is in them. */
bool window_repair(struct window *window, const void *address);
/* The window that logfile_poke() is writing to, or NULL. */
struct window *logfile_poked_window(void);
