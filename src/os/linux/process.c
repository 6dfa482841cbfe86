#include "os/process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hash.h"
#include "os/file.h"
#include "os/pages.h"

/* Sets the identity and returns the parent's pid, or 0. The fields are those of proc(5). They come from the
 * first thread's file, since qemu-user makes up the process's own, with another time of starting. */
static uint32_t read_status(struct ancestor *process)
{
    enum { PARENT_FIELD = 4, START_FIELD = 22 };
    char path[48], status[1024];
    uint64_t fields[START_FIELD + 1] = {};
    snprintf(path, sizeof path, "/proc/%u/task/%u/stat", process->pid, process->pid);
    file_read_text(path, status, sizeof status);
    const char *at = strrchr(status, ')'); /* ends field 2 */
    for (int field = 3; field <= START_FIELD && at && (at = strchr(at, ' ')); field++)
        fields[field] = strtoull(++at, nullptr, 10);
    process->identity = hash_bytes(&fields[START_FIELD], sizeof *fields, process->pid);
    return (uint32_t)fields[PARENT_FIELD];
}

size_t process_ancestors(struct ancestor *ancestors, size_t limit)
{
    size_t count = 0;
    for (uint32_t pid = (uint32_t)getpid(); pid && count < limit; count++) {
        ancestors[count].pid = pid;
        pid = read_status(&ancestors[count]);
    }
    return count;
}

bool process_started_with(uint32_t pid, const char *variable, const char *value)
{
    const size_t size = 2 * MIB, prefix = strlen(variable);
    char path[32], *environment = pages_get(size);
    if (!environment)
        return false;
    snprintf(path, sizeof path, "/proc/%u/environ", pid);
    const char *end = environment + file_read_text(path, environment, size);
    bool found = false;
    for (const char *at = environment; at < end && !found; at += strlen(at) + 1)
        found =
            strncmp(at, variable, prefix) == 0 && at[prefix] == '=' && strcmp(at + prefix + 1, value) == 0;
    pages_put(environment, size);
    return found;
}

size_t process_arguments(char *arguments, size_t size)
{
    return file_read("/proc/self/cmdline", arguments, size);
}

bool process_is_privileged(void)
{
    uint32_t request[2] = {0x20080522 /* version 3 */, 0}, capabilities[6] = {};
    syscall(SYS_capget, request, capabilities);
    return geteuid() != getuid() || capabilities[1] /* the permitted ones */;
}

unsigned long process_seccomp_filters(void)
{
    static const char key[] = "\nSeccomp_filters:";
    char status[4096];
    file_read_text("/proc/self/status", status, sizeof status);
    const char *line = strstr(status, key);
    return line ? strtoul(line + strlen(key), nullptr, 10) : 0;
}

const char *process_variable(const char *name)
{
    return secure_getenv(name);
}

/* A handler that is registered now runs after the destructors of all libraries. */
void process_after_destructors(void (*handler)(void *), void *argument)
{
    __cxa_atexit(handler, argument, nullptr);
}

/* The last answer stands where /proc has gone out of sight. */
uint64_t system_boot(void)
{
    static uint64_t last;
    char text[512];
    size_t length = file_read("/proc/sys/kernel/random/boot_id", text, sizeof text);
    length += file_read("/proc/self/timens_offsets", text + length, sizeof text - length);
    if (length || !LOAD(last, RELAXED))
        STORE(last, hash_bytes(text, length, 0), RELAXED);
    return LOAD(last, RELAXED);
}

void system_host(char *host, size_t size)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    memset(host, 0, size);
    memcpy(host, name, strnlen(name, size - 1));
}

uint32_t thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

bool thread_is_gone(uint32_t tid)
{
    return syscall(SYS_tgkill, getpid(), tid, 0) != 0 && errno == ESRCH;
}

struct text thread_name(char name[16])
{
    name[0] = 0;
    prctl(PR_GET_NAME, name);
    return text_of(name);
}
