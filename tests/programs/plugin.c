/* A library with a static part of its own, which it frees as it goes, after a last task. */
#include "common.h"

__attribute__((visibility("default"))) void work(void)
{
    tasks(__itt_domain_create("app"), "plugin", 10);
}

__attribute__((destructor)) static void unload(void)
{
    tasks(__itt_domain_create("app"), "plugin destructor", 1);
    __itt_release_resources();
}
