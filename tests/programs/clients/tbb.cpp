// c++ -O2 [-DTBB_USE_PROFILING_TOOLS=1|2] tbb.cpp -ltbb -ltbbmalloc
#include <cstdio>
#include <tbb/flow_graph.h>
#include <tbb/parallel_for.h>
#include <tbb/scalable_allocator.h>
#include <tbb/spin_mutex.h>
int main()
{
    tbb::spin_mutex m;
    long sum = 0;
    for (int r = 0; r < 10; r++)
        tbb::parallel_for(0, 1000, [&](int i) {
            for (volatile int k = 0; k < 5000; k = k + 1) {
            }
            tbb::spin_mutex::scoped_lock l(m);
            sum += i;
        });
    tbb::flow::graph g;
    tbb::flow::function_node<int, int> square(g, tbb::flow::unlimited, [](int v) { return v * v; });
    tbb::flow::function_node<int, int> add(g, tbb::flow::serial, [&](int v) {
        sum += v;
        return v;
    });
    tbb::profiling::set_name(square, "square");
    tbb::flow::make_edge(square, add);
    for (int i = 0; i < 100; i++)
        square.try_put(i);
    g.wait_for_all();
    scalable_free(scalable_malloc(64));
    std::printf("%ld\n", sum);
}
