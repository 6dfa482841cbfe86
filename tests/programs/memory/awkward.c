/* Allocates at awkward moments: awkward PLUGIN. Each function that a test looks for leaks a known size. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "memory/common.h"

enum { THREADS = 4, FORKS = 5 };

static pthread_key_t key;
static int stop;

static STEP void leak(size_t size)
{
    errno = EDOM;
    KEEP(malloc(size));
    CHECK(errno == EDOM);
}

static STEP __attribute__((constructor)) void before_main(void)
{
    leak(MIB);
}

static STEP __attribute__((destructor)) void after_main(void)
{
    leak(2 * (size_t)MIB);
}

/* It asks for every round of destructors, so the last comes after the sampler's own. */
static STEP void at_thread_exit(void *value)
{
    leak(MIB);
    if ((size_t)value < 4)
        pthread_setspecific(key, (char *)value + 1);
}

static void *churn(void *unused)
{
    pthread_setspecific(key, (void *)1);
    for (size_t i = 0; !__atomic_load_n(&stop, __ATOMIC_RELAXED); i++) {
        char *block = malloc(i % 64 ? i % 4096 + 1 : 5 * (size_t)MIB);
        *(volatile char *)block = 1;
        free(block);
        if (i % 32 == 0)
            usleep(500);
    }
    return unused;
}

static STEP void in_child(void *inherited)
{
    free(inherited);
    leak(3 * (size_t)MIB);
    munmap(mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), MIB);
}

/* A raw fork runs no handlers, so its child may allocate only if no other thread was running. */
static STEP void fork_children(pid_t (*split)(void))
{
    void *inherited = malloc(2 * (size_t)MIB);
    for (int i = 0, status; i < FORKS; i++) {
        pid_t child = split();
        if (!child) {
            in_child(inherited);
            _exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    free(inherited);
}

static STEP void load_plugin(const char *path)
{
    CHECK(!dlsym(RTLD_DEFAULT, "no_such_symbol") && dlerror() && !dlerror());
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin && ((int (*)(void))dlsym(plugin, "use_cxx"))() == 1);
    dlclose(plugin);
}

int main(int count, char **arguments)
{
    pthread_t threads[THREADS];
    CHECK(count == 2 && !dlerror());
    fork_children(_Fork);
    pthread_key_create(&key, at_thread_exit);
    /* TBB's allocator has no fork handlers, so a child would find the locks that other threads held. */
    const char *preloaded = getenv("LD_PRELOAD");
    int is_fork_safe = !preloaded || !strstr(preloaded, "libtbbmalloc");
    if (!is_fork_safe)
        fork_children(fork);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    if (is_fork_safe)
        fork_children(fork);
    for (int i = 0; i < 5; i++)
        load_plugin(arguments[1]);
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("done");
}
