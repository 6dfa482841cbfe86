/* The runtime and the dispatcher give a site one ID. */
#include <ittprof.h>

#include "client.h"

int main(void)
{
    const ittprof_site sites[] = {
        {"f"},
        {"f", "a.cpp", 3, 4},
        {NULL, "a.cpp", 3, 4},
        {"f", "a.cpp", 3, 4, (const void *)main, "caller"},
        {.address = (const void *)xptiMakeEvent},
    };
    for (const ittprof_site *site = sites; site < sites + COUNT_OF(sites); site++) {
        struct xpti_payload payload = {
            site->name,    site->back_trace,      site->file, site->line, site->column,
            site->address, .flags = XPTI_HAS_NAME};
        uint64_t id = xptiRegisterPayload(&payload);
        EXPECT(id && id == ittprof_tracepoint_id(ittprof_make_tracepoint(site)));
    }
}
