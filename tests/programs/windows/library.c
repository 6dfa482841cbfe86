/* A library with a static part of its own, which makes calls as it and as each thread goes. */
#include <windows.h>

#include "common.h"

__declspec(dllexport) void work(void)
{
    tasks(__itt_domain_create("app"), "plugin", 10);
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved)
{
    __itt_domain *domain = __itt_domain_create("app");
    if (reason == DLL_THREAD_DETACH)
        tasks(domain, "thread detach", 1);
    if (reason == DLL_PROCESS_DETACH) {
        __itt_marker(domain, __itt_null, S("leaving"), __itt_scope_task);
        tasks(domain, "process detach", 1);
    }
    return TRUE;
}
