// Takes each of five locks a number of times of its own.
#include <memory>
#include <tbb/parallel_for.h>
#include <tbb/spin_mutex.h>

namespace store
{
tbb::spin_mutex table_lock, renamed;
}

static struct alignas(64) {
    tbb::spin_mutex lock;
} shards[2];

static void take(tbb::spin_mutex &lock, int times)
{
    tbb::parallel_for(0, times, [&](int) { tbb::spin_mutex::scoped_lock held(lock); });
}

int main()
{
    tbb::profiling::set_name(store::renamed, "given");
    take(store::table_lock, 101);
    take(shards[0].lock, 102);
    take(shards[1].lock, 103);
    take(store::renamed, 104);
    take(*std::make_unique<tbb::spin_mutex>(), 105);
}
