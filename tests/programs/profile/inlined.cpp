/* Spends its time in nested inline functions and in a lambda, on a thread that another thread starts. */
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
    auto step = [seconds]() __attribute__((always_inline)) {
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

extern "C" NOINLINE void launch(void *(*function)(void *))
{
    pthread_t thread;
    pthread_create(&thread, nullptr, function, nullptr);
    pthread_join(thread, nullptr);
}

extern "C" void *relay(void *)
{
    launch(worker);
    return nullptr;
}

int main()
{
    launch(relay);
}
