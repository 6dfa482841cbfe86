#include "os/module.h"

#include <dlfcn.h>
#include <elf.h>

#include "os/file.h"

bool module_find(const void *address, struct module *module)
{
    Dl_info found;
    if (!dladdr(address, &found) || !found.dli_fname)
        return false;
    bool is_fixed = ((const Elf64_Ehdr *)found.dli_fbase)->e_type == ET_EXEC;
    *module = (struct module){found.dli_fname, is_fixed ? 0 : (uintptr_t)found.dli_fbase, found.dli_fbase};
    return true;
}

void module_path(const struct module *module, char *path)
{
    if (!path_absolute(path, module->path))
        *path = 0;
}
