/* Three tracepoints of one name, run once, twice and three times. With EDITED the last two are further down.
 */
#include <ittprof.h>

static void repeat(const ittprof_tracepoint *tracepoint, int count)
{
    while (count--) {
        ittprof_begin(tracepoint);
        ittprof_end(tracepoint);
    }
}

int main(void)
{
    repeat(ITTPROF_HERE("solve"), 1);
#ifdef EDITED
#line 100
#endif
    repeat(ITTPROF_HERE("solve"), 2);
    repeat(ITTPROF_HERE("solve"), 3);
    return 0;
}
