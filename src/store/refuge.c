#include "store/refuge.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/layout.h"
#include "os/aside.h"

enum { PRIVATE_MODE = 0700, DROP_BOX_MODE = 01733 };

static struct known_file refuge;
static int held = -1;

/* Whoever owns the recording's folder may have put something else in its place. */
static int open_own_folder(int parent, const char *path, mode_t mode)
{
    struct stat status;
    mkdirat(parent, path, PRIVATE_MODE);
    int folder = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 ||
        (fstat(folder, &status) == 0 && status.st_uid == geteuid() && fchmod(folder, mode) == 0))
        return folder;
    close(folder);
    return -1;
}

void refuge_hold(const char *recording)
{
    if (refuge_is_held() || !path_format(refuge.path, "%s/" REFUGE_OUTER, recording))
        return;
    int outer = open_own_folder(AT_FDCWD, refuge.path, PRIVATE_MODE);
    if (outer < 0)
        return;
    int inner = open_own_folder(outer, REFUGE_INNER, DROP_BOX_MODE);
    close(outer);
    file_learn(&refuge, inner);
    held = file_move_high(&refuge, inner);
    aside_share(held);
}

bool refuge_is_held(void)
{
    return held >= 0 && file_is(&refuge, held);
}

int refuge_create(struct known_file *file)
{
    return refuge_is_held() ? file_create_in(held, file) : (errno = EACCES, -1);
}

int refuge_reopen(const struct known_file *file)
{
    return refuge_is_held() ? file_reopen_in(held, file) : (errno = EACCES, -1);
}

void refuge_remove(const struct known_file *file)
{
    unlinkat(held, file->path, 0);
}
