#include "host/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "host/terminal.h"

enum { FRAMES_A_SECOND = 10, WIDEST_BAR = 40, BESIDE_BAR = 28 };

#define ERASE_LINE "\r\033[K"

/* The lock keeps a frame from following the erasure. The counts order nothing. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stopped = PTHREAD_COND_INITIALIZER;
static pthread_t painter;
static bool running, drawn;
static pid_t owner;
static uint64_t expected, readings;
static uint64_t *done; /* shared with forked workers; NULL without a bar */

void progress_begin(uint64_t bytes)
{
    __atomic_fetch_add(&expected, bytes, __ATOMIC_RELAXED);
    __atomic_fetch_add(&readings, 1, __ATOMIC_RELAXED);
}

void progress_advance(uint64_t bytes)
{
    if (done)
        __atomic_fetch_add(done, bytes, __ATOMIC_RELAXED);
}

void progress_end(void)
{
    __atomic_fetch_sub(&readings, 1, __ATOMIC_RELAXED);
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* Work that comes before or after the reading has no known size, and gets a mark that goes round. */
static void draw(size_t frame, long seconds)
{
    size_t width = terminal_width(STDERR_FILENO), room = MIN(width - MIN(width, BESIDE_BAR), WIDEST_BAR);
    uint64_t whole = LOAD(expected, RELAXED), part = LOAD(*done, RELAXED);
    size_t percent = whole ? (size_t)MIN(100 * (double)part / (double)whole, 99) : 0;
    bool reading = LOAD(readings, RELAXED);
    char bar[WIDEST_BAR + 1] = "", line[WIDEST_BAR + 64];
    for (size_t i = 0; i < room; i++)
        bar[i] = (reading ? 100 * i < percent * room : (i + room - frame % room) % room < 3) ? '#' : '.';
    if (reading)
        snprintf(line, sizeof line, "reading %2zu%% [%s] %ld s", percent, bar, seconds);
    else
        snprintf(line, sizeof line, "working     [%s] %ld s", bar, seconds);
    dprintf(STDERR_FILENO, "\r%.*s\033[K", (int)MAX(width, 1) - 1, line);
    drawn = true;
}

static void *paint(void *unused)
{
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    pthread_mutex_lock(&lock);
    for (size_t frame = 0; running; frame++) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        long seconds = now.tv_sec - start.tv_sec - (now.tv_nsec < start.tv_nsec);
        if (seconds && !is_in_background())
            draw(frame, seconds);
        clock_gettime(CLOCK_REALTIME, &now);
        long due = now.tv_nsec + SECOND / FRAMES_A_SECOND;
        pthread_cond_timedwait(&stopped, &lock, &(struct timespec){now.tv_sec + due / SECOND, due % SECOND});
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

void progress_start(void)
{
    if (done || !terminal_is_capable(STDERR_FILENO))
        return;
    void *shared = mmap(nullptr, sizeof *done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || atexit(progress_stop) != 0)
        return;
    done = shared;
    owner = getpid();
    pthread_mutex_lock(&lock);
    running = pthread_create(&painter, nullptr, paint, nullptr) == 0;
    pthread_mutex_unlock(&lock);
}

void progress_stop(void)
{
    if (!done)
        return;
    if (getpid() != owner) { /* a forked worker has no painter, and may have found the lock taken */
        dprintf(STDERR_FILENO, ERASE_LINE);
        return;
    }
    pthread_mutex_lock(&lock);
    bool was_running = running;
    if (drawn)
        dprintf(STDERR_FILENO, ERASE_LINE);
    running = drawn = false;
    pthread_cond_signal(&stopped);
    pthread_mutex_unlock(&lock);
    if (was_running)
        pthread_join(painter, nullptr);
}
