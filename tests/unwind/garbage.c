/* No registers, stack or table can make a walk fault. The first argument, if any, is the seed. */
#include <errno.h>
#include <unistd.h>

#include "check.h"
#include "unwind/loaded.h"
#include "unwind/peek.h"

enum { LIMIT = 64, WALKS = 8000, AREA = 64 * 1024 };

static struct unwind_cache cache;
static uint64_t seed = 1;
static uintptr_t *area; /* between two unreadable ones */
static struct unwind_range own_code, libc_code, plugin_code;
static bool stopping;

static uintptr_t within(struct unwind_range range)
{
    return range.start + next_random(&seed) % range.size;
}

static uintptr_t near_area(void)
{
    return within((struct unwind_range){(uintptr_t)area - 256, AREA + 512});
}

static uintptr_t garbage(void)
{
    switch (next_random(&seed) % 10) {
    case 0:
        return next_random(&seed);
    case 1:
        return next_random(&seed) % 64 - 32;
    case 2:
        return near_area();
    case 3:
    case 4:
        return near_area() & ~(uintptr_t)7;
    case 5:
        return within(own_code);
    case 6:
    case 7:
        return within(plugin_code);
    default:
        return within(libc_code);
    }
}

static void walk_once(uintptr_t pc)
{
    ucontext_t context;
    uintptr_t frames[LIMIT];
    for (unsigned number = 0; number <= REGISTER_COUNT; number++) {
        uintptr_t value =
            number == REGISTER_SP && next_random(&seed) % 4 ? near_area() & ~(uintptr_t)7 : garbage();
        memcpy((char *)&context + arch_slot(number), number == REGISTER_COUNT ? &pc : &value, WORD);
    }
    area[next_random(&seed) % (AREA / WORD)] = garbage();
    struct unwind_stack stack = {(uintptr_t)area, (uintptr_t)area + AREA};
    if (next_random(&seed) % 2)
        stack = (struct unwind_stack){0, 0};
    bool whole;
    errno = EDOM;
    size_t count = unwind_context(&cache, stack, &context, frames, LIMIT, &whole);
    CHECK(count >= 1 && count <= LIMIT && frames[0] == pc);
    CHECK(unwind_function_start(frames[count - 1]) <= frames[count - 1] && errno == EDOM);
}

static void fill_area(void)
{
    for (size_t i = 0; i < AREA / WORD; i++)
        area[i] = garbage();
}

static struct unwind_module module_of(uintptr_t address)
{
    struct unwind_module module;
    CHECK(loaded_describe(address, 0, &module));
    return module;
}

static void test_damaged_tables(const struct unwind_module *plugin)
{
    uintptr_t page = plugin->index & ~(uintptr_t)(getpagesize() - 1);
    size_t size = plugin->tables.start + plugin->tables.size - plugin->index;
    volatile uint8_t *tables = (uint8_t *)plugin->index;
    CHECK(mprotect((void *)page, plugin->index + size - page, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    for (int walk = 0; walk < WALKS; walk++) {
        size_t at[4];
        uint8_t before[4];
        for (size_t i = 0; i < COUNT_OF(at); i++) {
            at[i] = next_random(&seed) % size;
            before[i] = raw_byte(plugin->index + at[i]);
            tables[at[i]] = (uint8_t)(next_random(&seed) % (i % 2 ? 256 : 24));
        }
        unwind_forget();
        walk_once(within(plugin_code));
        for (size_t i = COUNT_OF(at); i-- > 0;)
            tables[at[i]] = before[i];
    }
}

static void *reload(void *unused)
{
    for (unsigned turn = 0; !LOAD(stopping, RELAXED); turn++) {
        void *handle;
        load_plugin(turn % 2 ? SMALL_PLUGIN : LARGE_PLUGIN, &handle);
        dlclose(handle);
    }
    return unused;
}

static void test_unloading(void *handle)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, reload, nullptr) == 0);
    dlclose(handle);
    for (int walk = 0; walk < WALKS; walk++)
        walk_once(within(libc_code));
    STORE(stopping, true, RELAXED);
    pthread_join(thread, nullptr);
}

int main(int argc, char **argv)
{
    need_unwinder();
    if (argc > 1)
        seed = strtoull(argv[1], nullptr, 0) | 1;
    char *pages = map_pages(3 * AREA);
    area = (uintptr_t *)(void *)(pages + AREA);
    CHECK(mprotect(pages, AREA, PROT_NONE) == 0 && mprotect(pages + 2 * AREA, AREA, PROT_NONE) == 0);

    void *handle;
    uintptr_t function = (uintptr_t)load_plugin(SMALL_PLUGIN, &handle);
    struct unwind_module plugin = module_of(function), libc = module_of((uintptr_t)dlsym(RTLD_NEXT, "abs"));
    CHECK(libc.lasting && !plugin.lasting);
    own_code = module_of((uintptr_t)main).code;
    libc_code = libc.code;
    plugin_code = (struct unwind_range){function - 32, 128};
    fill_area();

    for (int walk = 0; walk < WALKS; walk++)
        walk_once(garbage());
    test_damaged_tables(&plugin);
    test_unloading(handle);
}
