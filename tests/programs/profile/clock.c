/* Spends its time in the vDSO. */
#include "sampler/spin.h"

int main(void)
{
    struct timespec now;
    FOR_CPU_MS (100)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    return 0;
}
