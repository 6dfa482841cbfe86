#include "cli/preload.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cli/environment.h"
#include "host/host.h"
#include "os/file.h"
#include "os/process.h"

/* The file that execvp will run. */
static bool find_program(const char *command, char *path)
{
    if (strchr(command, '/'))
        return path_format(path, "%s", command);
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        int length = (int)strcspn(at, ":");
        struct stat status;
        if (path_format(path, "%.*s%s%s", length, at, length ? "/" : "", command) &&
            access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return true;
        if (!*(at += length))
            return false;
    }
}

static bool gains_privileges(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                        (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
                                        (getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}

enum linking { LINKED_WELL, LINKED_STATICALLY, LINKED_OTHERWISE };

static enum linking linking_of(int descriptor, const char *path)
{
    char loader[PATH_MAX] = "";
    size_t count = 0;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    bool is_elf = elf && elf_getphdrnum(elf, &count) == 0, is_wide = gelf_getclass(elf) == ELFCLASS64;
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &segment); i++)
        if (segment.p_type == PT_INTERP &&
            pread(descriptor, loader, MIN(segment.p_filesz, sizeof loader - 1), (off_t)segment.p_offset) < 0)
            break;
    elf_end(elf);
    if (!is_elf || strncmp(basename(path), "ld-linux", 8) == 0 || strcmp(basename(path), "ld.so") == 0)
        return LINKED_WELL;
    if (!*loader)
        return LINKED_STATICALLY;
    return is_wide && !strstr(loader, "ld-musl") ? LINKED_WELL : LINKED_OTHERWISE;
}

/* Returns whether preloading is harmless, as it is where it only reaches the command's children. */
static bool check_program(const char *command)
{
    char path[PATH_MAX];
    if (!find_program(command, path))
        return true;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    enum linking linking = descriptor < 0 ? LINKED_WELL : linking_of(descriptor, path);
    if (descriptor >= 0)
        close(descriptor);
    const char *reason = linking == LINKED_STATICALLY  ? "it is statically linked"
                         : linking == LINKED_OTHERWISE ? "it is not a 64-bit program for glibc"
                         : gains_privileges(path)      ? "it is setuid, setgid or has file capabilities"
                                                       : NULL;
    if (reason)
        say("warning: %s could not be sampled: %s", command, reason);
    return linking != LINKED_OTHERWISE;
}

void preload_for(const char *command, const char *runtime, const char *library, const char *heap)
{
    bool has_space = strchr(library, ' ');
    if (strpbrk(library, has_space ? ":;" : ":")) {
        say("warning: %s could not be sampled: the loader cannot preload from %s, which has a separator in "
            "it",
            command, library);
        return;
    }
    if (!check_program(command))
        return;
    char filters[32];
    snprintf(filters, sizeof filters, "%lu", process_seccomp_filters());
    setenv("ITTPROF_SECCOMP_FILTERS", filters, 1);
    /* The loader splits LD_PRELOAD at spaces, but not its search path. */
    if (has_space) {
        char *folder = format_string("%.*s", (int)(basename(library) - 1 - library), library);
        environment_add("LD_LIBRARY_PATH", ':', folder, false);
        free(folder);
    } else {
        environment_add("LD_PRELOAD", ':', runtime,
                        false); /* a program that links another copy gets this one */
    }
    environment_add("LD_PRELOAD", ':', has_space ? basename(library) : library, false);
    if (heap) /* it must come before an allocator that the user preloads */
        environment_add("LD_PRELOAD", ':', has_space ? basename(heap) : heap, true);
    environment_add("ASAN_OPTIONS", ':', "verify_asan_link_order=0",
                    true); /* of two settings, the later one counts */
}
