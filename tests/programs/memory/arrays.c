/* Arrays that are first touched in different ways: arrays [huge]. Prints the id of the main thread. */
#include <fcntl.h>
#include <ittnotify.h>
#include <ittprof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "memory/common.h"

enum { THREADS = 4, SIZE = 16 * MIB, SHARE = SIZE / THREADS, PAGE = 4096, HUGE_PAGE = 2 * MIB };

static __itt_domain *domain;
static int advice;
static char *serial, *parallel;
static pthread_barrier_t filled, done;
static _Alignas(PAGE) char table[8 * MIB];

static STEP char *make_array(const char *name)
{
    char *array = aligned_alloc(HUGE_PAGE, SIZE);
    CHECK(madvise(array, SIZE, advice) == 0 && ittprof_name_object(array, SIZE, name));
    return array;
}

/* Both ways of filling end in this one instruction, so only their paths tell them apart. */
static STEP void store(volatile char *start, size_t size)
{
    for (size_t at = 0; at < size; at += PAGE)
        start[at] = 1;
}

static STEP void fill_alone(char *array, size_t size)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("setup"));
    store(array, size);
    __itt_task_end(domain);
}

static STEP void fill_share(size_t index)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("fill"));
    store(parallel + index * SHARE, SHARE);
    __itt_task_end(domain);
}

static STEP void use_stack(void)
{
    char local[MIB];
    store(local, sizeof local);
}

/* The workers stay until the arrays are freed, as those of a pool would. */
static void *work(void *index)
{
    fill_share((size_t)index);
    for (volatile int i = 0; i < 20000000; i++)
        continue;
    pthread_barrier_wait(&filled);
    pthread_barrier_wait(&done);
    return NULL;
}

static STEP void read_half(void)
{
    char *buffer = malloc(SIZE);
    madvise(buffer - (size_t)buffer % PAGE, SIZE, MADV_NOHUGEPAGE);
    CHECK(read(open("/dev/zero", O_RDONLY), buffer, SIZE / 2) == SIZE / 2);
    store(buffer, SIZE);
}

static STEP void populate(void)
{
    store(mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), SIZE);
    KEEP(0);
}

int main(int count, char **arguments)
{
    pthread_t threads[THREADS];
    (void)arguments;
    advice = count > 1 ? MADV_HUGEPAGE : MADV_NOHUGEPAGE;
    domain = __itt_domain_create("app");
    pthread_barrier_init(&filled, NULL, THREADS + 1);
    pthread_barrier_init(&done, NULL, THREADS + 1);
    madvise(table, sizeof table, MADV_NOHUGEPAGE);
    serial = make_array("serial");
    parallel = make_array("parallel");
    fill_alone(serial, SIZE);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    pthread_barrier_wait(&filled);
    free(parallel);
    free(serial);
    fill_alone(table, sizeof table);
    use_stack();
    read_half();
    populate();
    pthread_barrier_wait(&done);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", getpid());
}
