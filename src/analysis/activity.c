#include "analysis/activity.h"

enum activity activity_of(const struct place *place)
{
    static const struct {
        const char *module;
        enum activity activity;
    } known[] = {{"libmpi.", IN_MPI},     {"libmpi_", IN_MPI},     {"libmpich", IN_MPI},
                 {"libmpifort", IN_MPI},  {"libopen-pal", IN_MPI}, {"libopen-rte", IN_MPI},
                 {"libpmix", IN_MPI},     {"mca_", IN_MPI},        {"libomp", SCHEDULING},
                 {"libiomp", SCHEDULING}, {"libgomp", SCHEDULING}, {"libtbb.", SCHEDULING},
                 {"libtbb-", SCHEDULING}, {"libc.so", AS_CALLER},  {"[vdso]", AS_CALLER}};
    if (text_equal(*place->function, TEXT("[unsampled]")) || text_equal(*place->function, TEXT("[kernel]")))
        return PATHLESS;
    if (text_starts_with(*place->function, TEXT("MPI_")) || text_starts_with(*place->function, TEXT("PMPI_")))
        return IN_MPI;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_starts_with(*place->module, text_of(known[i].module)))
            return known[i].activity;
    return WORKING;
}
