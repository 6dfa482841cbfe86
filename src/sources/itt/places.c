/* Functions and variables are named by their place in a module's file, which stays true after dlclose. The
 * reader finds the symbol. */
#include <limits.h>

#include "base/hash.h"
#include "os/module.h"
#include "sources/itt/itt.h"

uint32_t place_id(enum name_class class, const void *address)
{
    struct module module;
    struct {
        struct place_key key;
        char path[PATH_MAX / 4];
    } text;
    size_t length;
    if (!module_find(address, &module) || (length = strlen(module.path)) > sizeof text.path)
        return 0;
    struct text build = module_build_id(&module);
    text.key = (struct place_key){(uintptr_t)address - module.bias, hash_bytes(build.data, build.length, 0),
                                  address};
    memcpy(text.path, module.path, length);
    const struct name *name =
        names_add(class, (struct text){(const char *)&text, sizeof text.key + length}, nullptr, nullptr);
    return name ? name->id : 0;
}
