/* Moves particles that pull on each other. The first loop is a triangle, so equal shares are unequal work. */
#include <math.h>
#include <stdio.h>

#ifndef SCHEDULE
#define SCHEDULE static
#endif

enum { PARTICLES = 4000, STEPS = 40 };

static double place[PARTICLES], pull[PARTICLES];

static void forces(void)
{
#pragma omp parallel for schedule(SCHEDULE)
    for (int i = 0; i < PARTICLES; i++) {
        double sum = 0;
        for (int j = 0; j < i; j++)
            sum += 1 / sqrt(fabs(place[i] - place[j]) + 1);
        pull[i] = sum;
    }
}

static void move(void)
{
#pragma omp parallel for
    for (int i = 0; i < PARTICLES; i++)
        place[i] += pull[i] / PARTICLES;
}

int main(void)
{
    for (int step = 0; step < STEPS; step++) {
        forces();
        move();
    }
    printf("%g\n", place[PARTICLES - 1]);
    return 0;
}
