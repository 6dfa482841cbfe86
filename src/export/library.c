#include "export/library.h"

#include <dlfcn.h>
#include <errno.h>

bool library_load(struct output *output, const char *file, const char *names, void *pointers)
{
    void *library = dlopen(file, RTLD_LAZY), *function = library;
    for (char *at = pointers; function && *names; names += strlen(names) + 1) {
        function = dlsym(library, names);
        at = put_bytes(at, &function, sizeof function);
    }
    if (!function)
        output_fail(output, ELIBACC, dlerror());
    return function;
}
