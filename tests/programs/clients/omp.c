/* cc -fopenmp -c omp.c; link with LLVM libomp (clang -g also gives source locations). */
#include <omp.h>
#include <stdio.h>
int main(void)
{
    double sum = 0;
    int n = 0;
    for (int r = 0; r < 10; r++) {
#pragma omp parallel num_threads(2)
        {
#pragma omp for schedule(dynamic, 100) reduction(+ : sum)
            for (int i = 0; i < 100000; i++)
                sum += i * 0.5;
#pragma omp critical
            n++;
#pragma omp barrier
#pragma omp single
            for (int t = 0; t < 4; t++) {
#pragma omp task
                {
                    volatile int k = 0;
                    while (k < 10000)
                        k = k + 1;
                }
            }
        }
    }
    printf("%g %d\n", sum, n);
}
