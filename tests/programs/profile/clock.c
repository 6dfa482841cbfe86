/* Spends its time in the vDSO. */
#include <time.h>

int main(void)
{
    for (struct timespec now; clock() < CLOCKS_PER_SEC / 10;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    return 0;
}
