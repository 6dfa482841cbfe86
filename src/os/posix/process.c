#include "os/process.h"

#include <pthread.h>
#include <unistd.h>

uint32_t process_id(void)
{
    return (uint32_t)getpid();
}

void process_on_fork(void (*in_child)(void))
{
    pthread_atfork(NULL, NULL, in_child);
}

/* The linker's -z nodelete keeps the library. If a destructor has just loaded it, its own will not run. */
void process_on_exit(void (*handler)(void *), void *argument)
{
    __cxa_atexit(handler, argument, NULL);
}
