/* What a process image learns from the files of its ancestors and of its own earlier images. `own` is its
 * header. Runs aside, since it opens files. */
#pragma once

#include "format/layout.h"
#include "os/process.h"

enum { FILE_NAME_SIZE = sizeof((struct process_header *)0)->pause_owner };

/* The name of the file of a process on the same host. Its images count from 0. */
void kin_file_name(char name[FILE_NAME_SIZE], const struct process_header *own, uint32_t pid, unsigned image);
/* Maps the header whose pause word the ancestor obeys, and copies its file's name. NULL unless the ancestor
 * has ITT, or follows one that has. */
struct process_header *kin_pause_owner(const char *folder, const struct process_header *own,
                                       struct ancestor ancestor, char owner[FILE_NAME_SIZE]);
/* The CPU time that an earlier image had accounted for, or 0 if that was of another process with this pid. */
uint64_t kin_cpu_counted(const char *folder, const struct process_header *own, unsigned image);
