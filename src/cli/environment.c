#include "cli/environment.h"

#include <errno.h>

#include "host/host.h"

char *find_library(const char *library)
{
    char *self = realpath("/proc/self/exe", nullptr), *slash = self ? strrchr(self, '/') : nullptr;
    char *guess =
        format_string("%.*s/../lib/%s", slash ? (int)(slash - self) : 0, slash ? self : "", library);
    char *path = realpath(guess, nullptr);
    if (!path)
        say("cannot find %s: %s", guess, strerror(errno));
    free(guess);
    free(self);
    return path;
}

void environment_add(const char *variable, char separator, const char *item, bool in_front)
{
    const char *old = getenv(variable);
    if (!old || !*old) {
        setenv(variable, item, 1);
        return;
    }
    char *list = format_string("%c%s%c", separator, old, separator);
    char *entry = format_string("%c%s%c", separator, item, separator);
    char *joined = format_string("%s%c%s", in_front ? item : old, separator, in_front ? old : item);
    if (!strstr(list, entry))
        setenv(variable, joined, 1);
    free(joined);
    free(entry);
    free(list);
}
