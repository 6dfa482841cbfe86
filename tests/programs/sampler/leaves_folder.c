/* Loads a library, and calls it only from another folder. */
#include <dlfcn.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    void *library = count == 2 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    if (!library || chdir("/") != 0)
        return 2;
    return !((int (*)(double))dlsym(library, "run"))(60);
}
