#include "os/program.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

/* A symbol version that a loader defines if its C library is new enough for ours. */
#if __GLIBC_PREREQ(2, 35)
#define LOADER_MARK "GLIBC_2.35"
#else
#define LOADER_MARK "GLIBC_2."
#endif

/* As in the kernel: the bytes of a script's first line, and how many scripts may lead to a program. */
enum { HEAD_SIZE = 256, SCRIPT_LIMIT = 5 };

static bool is_runnable(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

static bool gains_privileges(const char *path, const struct stat *status)
{
    return (status->st_mode & S_ISUID && status->st_uid != getuid()) ||
           (status->st_mode & S_ISGID && status->st_gid != getgid()) ||
           (getuid() && getxattr(path, "security.capability", nullptr, 0) > 0);
}

static enum program_kind kind_of_loader(const char *path)
{
    char piece[512];
    const ssize_t mark = sizeof LOADER_MARK - 1;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return PROGRAM_PLAIN;
    bool found = false;
    for (ssize_t at = 0, got; !found && (got = pread(descriptor, piece, sizeof piece, at)) > mark;
         at += got - mark)
        found = memmem(piece, (size_t)got, LOADER_MARK, mark);
    close(descriptor);
    return found ? PROGRAM_PLAIN : PROGRAM_FOREIGN;
}

static enum program_kind kind_of_elf(int descriptor, const Elf64_Ehdr *header, const char *path)
{
    char loader[HEAD_SIZE] = "";
    Elf64_Phdr segment;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != OWN_MACHINE)
        return PROGRAM_FOREIGN;
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (pread(descriptor, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) !=
            sizeof segment)
            return PROGRAM_PLAIN;
        if (segment.p_type == PT_INTERP)
            return pread(descriptor, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0
                       ? kind_of_loader(loader)
                       : PROGRAM_PLAIN;
    }
    const char *name = basename(path);
    return strncmp(name, "ld-", 3) == 0 || strcmp(name, "ld.so") == 0 ? kind_of_loader(path) : PROGRAM_STATIC;
}

enum program_kind program_kind(const char *path)
{
    char interpreter[HEAD_SIZE];
    struct stat status;
    for (int scripts = 0; scripts < SCRIPT_LIMIT && is_runnable(path, &status); scripts++) {
        union {
            Elf64_Ehdr elf;
            char text[HEAD_SIZE];
        } head = {.text = ""};
        enum program_kind kind = PROGRAM_PLAIN;
        int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (descriptor >= 0) {
            if (pread(descriptor, &head, sizeof head - 1, 0) > 0 && memcmp(&head, ELFMAG, SELFMAG) == 0)
                kind = kind_of_elf(descriptor, &head.elf, path);
            close(descriptor);
        }
        if (memcmp(&head, "#!", 2) != 0)
            return kind == PROGRAM_PLAIN && gains_privileges(path, &status) ? PROGRAM_PRIVILEGED : kind;
        const char *name = head.text + 2 + strspn(head.text + 2, " \t");
        *(char *)mempcpy(interpreter, name, strcspn(name, " \t\n")) = 0;
        path = interpreter;
    }
    return PROGRAM_MISSING;
}

enum program_kind program_kind_in_path(const char *command)
{
    size_t size = strlen(command) + 1;
    if (strchr(command, '/') || size > NAME_MAX)
        return program_kind(command);
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        size_t length = strcspn(at, ":"), kept = MIN(length, PATH_MAX);
        char path[kept + 1 + size]; /* NOLINT(clang-analyzer-core.VLASize): both are bounded above */
        memcpy(stpcpy(mempcpy(path, at, kept), kept ? "/" : ""), command, size);
        enum program_kind kind = program_kind(path);
        if (kind != PROGRAM_MISSING || !*(at += length))
            return kind;
    }
}

const char *program_obstacle(enum program_kind kind)
{
    return kind == PROGRAM_STATIC       ? "it is statically linked"
           : kind == PROGRAM_PRIVILEGED ? "it is setuid, setgid or has file capabilities"
           : kind == PROGRAM_FOREIGN    ? "it is not a 64-bit program for this processor and a recent glibc"
                                        : nullptr;
}
