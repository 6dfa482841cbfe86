/* Spends its time in nested inline functions and in a lambda, on a second thread. */
#include <pthread.h>

#include "profile/spin.h"

namespace shapes
{
template <typename T> struct Grid {
    __attribute__((always_inline)) void relax(T seconds)
    {
        SPIN(seconds); /* the hot line */
    }
};

NOINLINE void solve(double seconds)
{
    auto step = [seconds]() __attribute__((always_inline))
    {
        Grid<double>().relax(seconds); /* the calling line */
    };
    step();
}
} // namespace shapes

extern "C" void *worker(void *)
{
    shapes::solve(0.1);
    return nullptr;
}

extern "C" NOINLINE void launch()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, worker, nullptr);
    pthread_join(thread, nullptr);
}

int main()
{
    launch();
}
