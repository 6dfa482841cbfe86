#include "os/module.h"

#include <errno.h>
#include <unistd.h>

#include "os/file.h"
#include "os/find_object.h"

static NOINLINE bool find_with_lock(const void *address, struct module *module)
{
    Dl_info found;
    struct link_map *map;
    if (!dladdr1(address, &found, (void **)&map, RTLD_DL_LINKMAP))
        return false;
    *module = (struct module){map->l_name, map->l_addr, found.dli_fbase};
    return true;
}

bool module_find(const void *address, struct module *module)
{
    struct dl_find_object found;
    if (!_dl_find_object)
        return find_with_lock(address, module);
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *module = (struct module){found.dlfo_link_map->l_name, found.dlfo_link_map->l_addr, found.dlfo_map_start};
    return true;
}

/* As they were on loading. The program may change its folder, or lose sight of /proc. */
static char program[PATH_MAX], first_folder[PATH_MAX];

static void read_program(char *path)
{
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[MAX(length, 0)] = 0;
}

__attribute__((constructor(101))) static void remember_places(void)
{
    int error = errno;
    read_program(program);
    if (!getcwd(first_folder, sizeof first_folder))
        *first_folder = 0;
    errno = error;
}

void module_path(const struct module *module, char *path)
{
    if (!*module->path && *program)
        memcpy(path, program, strlen(program) + 1);
    else if (!*module->path)
        read_program(path);
    else if (!path_absolute(path, module->path))
        *path = 0;
    if (*module->path && *module->path != '/' && *first_folder && access(path, F_OK) != 0 &&
        !path_format(path, "%s/%s", first_folder, module->path))
        *path = 0;
}
