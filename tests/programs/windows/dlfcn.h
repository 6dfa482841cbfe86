/* Enough for the programs that are shared with Linux. */
#pragma once

#include <windows.h>

#define dlopen(path, flags) ((void *)LoadLibraryA(path))
#define dlsym(library, name) ((void *)GetProcAddress(library, name))
