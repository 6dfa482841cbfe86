/* A place for the files of children that are forked after root has given up its access to the recording.
 *
 * It is a folder that anybody may add to, inside one that only root may enter. So the one way in is a
 * descriptor, which those children inherit. All of it needs the guard. */
#pragma once

#include "os/file.h"

/* Makes it inside the recording's folder and holds it, unless it is held already. */
void refuge_hold(const char *recording);
/* False again once the program has closed the descriptor. */
bool refuge_is_held(void);
/* As file_create(), file_reopen() and unlink, for a `path` that is a name in there. They may run aside. */
int refuge_create(struct known_file *file);
int refuge_reopen(const struct known_file *file);
void refuge_remove(const struct known_file *file);
