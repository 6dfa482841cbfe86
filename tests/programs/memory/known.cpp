/* Allocations of known sizes: known SCENARIO [ARGUMENT]. */
#include <ittnotify.h>
#include <ittprof.h>
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include "memory/common.h"

static volatile size_t too_much = SIZE_MAX / 4;

struct task {
    explicit task(const char *name)
    {
        __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
    }
    ~task()
    {
        __itt_task_end(domain);
    }

  private:
    __itt_domain *domain = __itt_domain_create("app");
};

template <typename block> static inline block *kept(block *pointer)
{
    KEEP(pointer);
    return pointer;
}

static void *map_pages(void *place, size_t size, int protection = PROT_READ | PROT_WRITE)
{
    return mmap(place, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
}

extern "C" {

/* Each size is another power of two. They add up to 1,023 KiB, of which 512 are left. */
STEP void c_forms()
{
    void *block = nullptr;
    free(kept(malloc(KIB)));
    free(kept(calloc(2, KIB)));
    free(kept(memalign(64, 4 * KIB)));
    free(kept(aligned_alloc(128, 8 * KIB)));
    CHECK(posix_memalign(&block, 256, 16 * KIB) == 0);
    free(block);
    free(kept(valloc(32 * KIB)));
    block = kept(realloc(kept(static_cast<void *>(nullptr)), 64 * KIB));
    block = kept(realloc(block, 128 * KIB));
    free(kept(reallocarray(block, 256, KIB)));
    block = kept(malloc(512 * KIB));
    CHECK(!kept(realloc(block, too_much)) && !kept(malloc(too_much)) && !kept(calloc(too_much, 64)));
}

/* 511 KiB, of which 256 are left. */
STEP void cxx_forms()
{
    const std::align_val_t wide{256};
    operator delete(kept(operator new(KIB)));
    operator delete[](kept(operator new[](2 * KIB)));
    operator delete(kept(operator new(4 * KIB, std::nothrow)), 4 * KIB);
    operator delete[](kept(operator new[](8 * KIB, std::nothrow)), 8 * KIB);
    operator delete(kept(operator new(16 * KIB, wide)), wide);
    operator delete[](kept(operator new[](32 * KIB, wide)), wide);
    operator delete(kept(operator new(64 * KIB, wide, std::nothrow)), 64 * KIB, wide);
    operator delete[](kept(operator new[](128 * KIB, wide, std::nothrow)), wide, std::nothrow);
    kept(new char[256 * KIB]);
}

STEP void fail_to_allocate()
{
    CHECK(!kept(new (std::nothrow) char[too_much]));
    try {
        kept(new char[too_much]);
        abort();
    } catch (const std::bad_alloc &) {
    }
}

/* 15 MiB, of which 7 are left. */
STEP void mappings()
{
    char *pages = static_cast<char *>(map_pages(nullptr, 8 * MIB));
    CHECK(munmap(pages + MIB, 2 * MIB) == 0 && munmap(pages + 1, MIB) != 0);
    map_pages(pages + 4 * MIB, MIB);
    map_pages(pages + 7 * MIB, MIB, PROT_NONE);
    void *moved = mremap(map_pages(nullptr, 2 * MIB), 2 * MIB, 4 * MIB, MREMAP_MAYMOVE);
    CHECK(mremap(moved, 4 * MIB, too_much, MREMAP_MAYMOVE) == MAP_FAILED && munmap(moved, 2 * MIB) == 0);
    kept(mremap(map_pages(nullptr, 64 * MIB, PROT_NONE), 64 * MIB, 128 * MIB, MREMAP_MAYMOVE));
}

STEP void hold(void **block, size_t size)
{
    *block = malloc(size);
}

STEP void first_phase(void **block)
{
    const task open("first");
    hold(block, 3 * MIB);
}

STEP void second_phase(void **block)
{
    const task open("second");
    hold(block, 5 * MIB);
}

STEP void last_phase(void **block)
{
    const task open("last");
    hold(block, 4 * MIB);
}

STEP void allocate_small(size_t size)
{
    free(kept(malloc(size)));
}

STEP void allocate_medium(size_t size)
{
    delete[] kept(new char[size]);
}

STEP void leak_some(size_t size)
{
    kept(malloc(size));
}

STEP void *pool_slab()
{
    return malloc(MIB);
}

STEP void pool_take(__itt_heap_function function, void *block, size_t size)
{
    __itt_heap_allocate_begin(function, size, 0);
    __itt_heap_allocate_end(function, &block, size, 0);
}

STEP void *wrapped_malloc(__itt_heap_function function, size_t size)
{
    char *header = static_cast<char *>(malloc(size + 16));
    pool_take(function, header + 16, size);
    return header + 16;
}

STEP void visit(ittprof_metric *metric, const void *address, uint64_t weight)
{
    CHECK(ittprof_sample_address(address, metric, ittprof_integer(weight), nullptr).sample);
}

long counters[100] = {1};
}

static void forms(const char *)
{
    c_forms();
    fail_to_allocate();
    cxx_forms();
    mappings();
}

extern "C" STEP void produce(std::vector<void *> *blocks)
{
    for (void *&block : *blocks)
        block = malloc(100);
}

static void threads(const char *)
{
    std::vector<void *> blocks(4000);
    std::thread([&] {
        __itt_thread_set_name("producer");
        produce(&blocks);
    }).join();
    std::thread([&] {
        for (size_t i = 10; i < blocks.size(); i++)
            free(blocks[i]);
    }).join();
}

/* The peak is 8 MiB, and 9 would be if the first block were still held. The phases are 20 ms apart. */
static void phases(const char *killed)
{
    void *first = nullptr, *second = nullptr, *last = nullptr;
    first_phase(&first);
    usleep(20000);
    second_phase(&second);
    usleep(20000);
    free(second);
    usleep(20000);
    last_phase(&last);
    free(first);
    if (killed)
        raise(SIGKILL);
}

/* 1 GiB, in a cycle that divides the grain, which would fool a fixed stride. */
static void gibibyte(const char *)
{
    for (int cycle = 0; cycle < 256 * KIB; cycle++) {
        for (int i = 0; i < 16; i++)
            allocate_small(64);
        allocate_medium(3 * KIB - 256);
        leak_some(256);
    }
}

static void pool(const char *)
{
    __itt_heap_function function = __itt_heap_function_create("pool", "app");
    char *slab = static_cast<char *>(pool_slab());
    for (size_t i = 0; i < 100; i++)
        pool_take(function, slab + i * 1000, 1000);
    for (size_t i = 30; i < 100; i++)
        __itt_heap_free_begin(function, slab + i * 1000);
    void *moved = slab + 200000;
    __itt_heap_reallocate_end(function, slab, &moved, 5000, 0);
    wrapped_malloc(function, 200);
}

static void paused(const char *)
{
    void *early = nullptr;
    first_phase(&early);
    __itt_pause();
    free(early);
    second_phase(&early);
    __itt_resume();
    last_phase(&early);
}

static void addresses(const char *)
{
    ittprof_metric *misses = ittprof_define_metric("misses", "", ITTPROF_INTEGER);
    void *small = nullptr;
    char *large = static_cast<char *>(pool_slab());
    hold(&small, 100);
    CHECK(ittprof_name_object(large + KIB, KIB, "row;1") && !ittprof_name_object(large, 0, "empty"));
    visit(misses, static_cast<char *>(small) + 99, 1);
    visit(misses, large, 2);
    visit(misses, large + 2 * KIB - 1, 4);
    visit(misses, &counters[99], 8);
    visit(misses, &small, 16);
    visit(misses, reinterpret_cast<void *>(4096), 32);
    CHECK(ittprof_name_object(large + KIB, KIB / 2, nullptr));
    visit(misses, large + KIB, 64);
    volatile uintptr_t gone = reinterpret_cast<uintptr_t>(large);
    free(large);
    visit(misses, reinterpret_cast<void *>(gone + 2 * KIB - 1), 128);
}

static void own_metric(const char *)
{
    void *block = nullptr;
    hold(&block, 1000);
    ittprof_sample(ittprof_define_metric("allocated", "things", ITTPROF_REAL), ittprof_real(7.5), nullptr);
}

extern "C" STEP void grow_vector()
{
    const std::vector<int> numbers(MIB);
    KEEP(numbers.data());
}

int main(int, char **arguments)
{
    const std::map<std::string, void (*)(const char *)> scenarios = {
        {"forms", forms},   {"own_metric", own_metric}, {"threads", threads},
        {"phases", phases}, {"gibibyte", gibibyte},     {"pool", pool},
        {"paused", paused}, {"addresses", addresses},   {"vector", [](const char *) { grow_vector(); }}};
    scenarios.at(arguments[1])(arguments[2]);
}
