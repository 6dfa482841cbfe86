#include "os/module.h"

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

void module_path(const struct module *module, char *path)
{
    if (*module->path) {
        if (!path_absolute(path, module->path))
            *path = 0;
        return;
    }
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[MAX(length, 0)] = 0;
}
