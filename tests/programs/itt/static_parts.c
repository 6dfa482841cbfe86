/* The program and two libraries each link their own copy of libittnotify.a.
 * Build each library from this file by adding
 *   -DPLUGIN -shared -fPIC -fvisibility=hidden -Wl,--exclude-libs,ALL
 * and run: static_parts ./liba.so ./libb.so
 * Expected: exit 0; one output; one domain "app"; one task "host" holding
 * 20 tasks "plugin", which are counted under one name.
 */
#include <dlfcn.h>

#include "common.h"

#ifdef PLUGIN
__attribute__((visibility("default"))) void work(void)
{
    tasks(__itt_domain_create("app"), "plugin", 10);
}
#else
int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    __itt_domain *d = __itt_domain_create("app");
    __itt_task_begin(d, __itt_null, __itt_null, __itt_string_handle_create("host"));
    for (int i = 1; i < 3; i++) {
        void *lib = dlopen(argv[i], RTLD_NOW);
        if (!lib)
            return 2;
        ((void (*)(void))dlsym(lib, "work"))();
    }
    __itt_task_end(d);
    return 0;
}
#endif
