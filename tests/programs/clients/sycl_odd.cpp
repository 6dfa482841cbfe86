// SYCL off the plain path: launches that throw, kernels with and without names or events, and many threads.
#include <cstdio>
#include <sycl/sycl.hpp>
#include <thread>
#include <vector>

static void launch_wrongly(sycl::queue &queue)
{
    const sycl::nd_range<1> too_wide{1 << 20, 1 << 20};
    sycl::buffer<int> buffer{64};
    try {
        queue.parallel_for<class Refused>(too_wide, [=](sycl::nd_item<1>) {});
    } catch (const sycl::exception &) {
        puts("caught");
    }
    try {
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor cells{buffer, handler};
            handler.parallel_for<class Refused2>(too_wide, [=](sycl::nd_item<1>) { cells[0] = 1; });
        });
    } catch (const sycl::exception &) {
        puts("caught");
    }
}

static void count_up(const sycl::queue &beside, int rounds)
{
    sycl::queue queue{beside.get_context(), beside.get_device(), sycl::property::queue::in_order{}};
    int *count = sycl::malloc_shared<int>(1, queue);
    *count = 0;
    for (int i = 0; i < rounds; i++)
        sycl::ext::oneapi::experimental::single_task<class Eventless>(queue, [=] { ++*count; });
    queue.wait();
    printf("counted %d\n", *count);
    sycl::free(count, queue);
}

int main()
{
    sycl::queue queue{sycl::cpu_selector_v};
    launch_wrongly(queue);
    queue.parallel_for(100003, [=](sycl::id<1>) {}).wait();
    queue.parallel_for<class Rounded>(100003, [=](sycl::id<1>) {}).wait();
    std::vector<std::thread> threads(4);
    for (auto &thread : threads)
        thread = std::thread(count_up, queue, 2000);
    for (auto &thread : threads)
        thread.join();
}
