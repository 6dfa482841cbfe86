/* A recording's folder, and the files in it that say which run it holds.
 *
 * The folder may be on a network file system, where hosts see each other's pages late and write them back
 * whole. So every file has one host that writes it. Failures leave their cause in errno. */
#pragma once

#include "format/layout.h"

/* The start of a file that is made now. Its `run` and `check` are left to the caller. */
struct file_start file_start_now(const char *magic);

/* Whether it is on a file system that only this kernel can mount. Then all who write there share its pages
 * and locks, even if a container gives them another boot id. */
bool folder_is_local(const char *folder);

/* Writes a name for a new recording in the current folder to a buffer of PATH_MAX bytes. The ranks of a job
 * get the same. */
bool run_fresh_name(char *folder, unsigned attempt);
/* Makes the folder and its run file. Fails with EEXIST if it has one. An `id` of 0 picks a new one. */
bool run_create(const char *folder, uint64_t id, uint64_t founder, uint64_t max_size, bool paused);
/* Copies the run file, which must be the user's own. Fails with EPROTO if it is no run file of this version,
 * and with ENODEV if the file system has no shared mappings. */
bool run_read(const char *folder, struct run_header *run);
/* Maps what this host's processes share: the run file if this host made it or the folder is local, and
 * otherwise its own copy. */
struct run_header *run_map(const char *folder);
void run_unmap(struct run_header *run);

/* Starts the list of a rank's files. Fails with EEXIST if the folder has had that rank. */
bool run_add_rank(const char *folder, int32_t rank);
/* Takes that back, and says whether no rank is left. */
bool run_remove_rank(const char *folder, int32_t rank);
/* Adds a file's name to the list, if there is one. */
void run_list_file(const char *folder, int32_t rank, const char *name);
/* Writes the list's path to a buffer of PATH_MAX bytes. Each name in it ends in a zero. */
bool run_rank_path(char *path, const char *folder, int32_t rank);
/* True for the first rank of the job that asks, so that one warns for all. */
bool run_is_first_to_warn(const char *folder);

/* Maps the header of a process's file for writing, in a way that forked children inherit. */
struct process_header *process_header_map(const char *folder, const char *file);
void process_header_unmap(struct process_header *process);
