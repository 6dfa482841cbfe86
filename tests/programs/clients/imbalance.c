/* One of two threads sleeps. Prints half of what the other waited for it, in seconds. */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    double done[2];
#pragma omp parallel num_threads(2)
    {
        usleep(omp_get_thread_num() ? 0 : 400000);
        done[omp_get_thread_num()] = omp_get_wtime();
    }
    printf("%f\n", (done[0] - done[1]) / 2);
    return 0;
}
