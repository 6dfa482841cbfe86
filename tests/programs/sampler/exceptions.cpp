#include <stdexcept>
#include <thread>

#include "spin.h"

__attribute__((noinline)) static void fail()
{
    throw std::runtime_error("expected");
}

static void throw_and_catch()
{
    FOR_CPU_MS (100) {
        try {
            fail();
        } catch (const std::runtime_error &) {
        }
    }
}

int main() // NOLINT(bugprone-exception-escape)
{
    std::thread other(throw_and_catch);
    throw_and_catch();
    other.join();
    return puts("done") < 0;
}
