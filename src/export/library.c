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
    if (function)
        return true;
    char *cause = format_string("this format needs %s: install it, or add its folder to LD_LIBRARY_PATH (%s)",
                                file, dlerror());
    output_fail(output, ELIBACC, cause);
    free(cause);
    return false;
}
