/* A recording's folder, and the file in it that says which run it holds.
 * Failures leave their cause in errno. */
#pragma once

#include <time.h>

#include "format/layout.h"

/* The start of a file that is made now. Its `run` and `check` are left to the caller. */
struct file_start file_start_now(const char *magic);

/* Writes a name for a new recording in the current folder to a buffer of PATH_MAX bytes. */
bool run_fresh_name(char *folder, unsigned attempt);
/* Makes the folder and its run file. Fails with EEXIST if it has one. An `id` of 0 picks a new one. */
bool run_create(const char *folder, uint64_t id, uint64_t founder, uint64_t max_size, bool paused);
/* Maps the run file, which must be the user's own, for writing. Fails with EPROTO if it is no run file of
 * this version. */
struct run_header *run_map(const char *folder);
void run_unmap(struct run_header *run);

/* Maps the header of a process's file for writing, in a way that forked children inherit. */
struct process_header *process_header_map(const char *folder, const char *file);
void process_header_unmap(struct process_header *process);
