#include "spin.h"

#ifndef NAME
#define NAME in_plugin
#endif
#define NAMED(name) SPINNER(name)

NAMED(NAME)

__attribute__((visibility("default"))) int run(double ms)
{
    NAME(ms);
    return 1;
}
