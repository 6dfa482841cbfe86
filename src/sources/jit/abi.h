/* The layouts of the JIT profiling API. tests/programs/slots.c holds them against the real header. */
#pragma once

#include "base/base.h"

enum jit_event {
    JIT_SHUTDOWN = 2,
    JIT_LOAD = 13,
    JIT_UNLOAD,
    JIT_UPDATE,
    JIT_INLINE,
    JIT_UPDATE_V2,
    JIT_LOAD_V2 = 21,
    JIT_LOAD_V3,
};

struct jit_line {
    unsigned end_offset, line;
};

/* How all versions of a method begin. */
struct jit_method {
    unsigned id;
    unsigned parent; /* padding unless the method is inlined */
    const char *name;
    const void *address;
    unsigned size, line_count;
    const struct jit_line *lines;
};

struct jit_load {
    struct jit_method method;
    unsigned class_id;
    const char *class_file, *source_file;
};

/* Version 3 adds only an architecture, and an inlined method ends before `module`. */
struct jit_load_v2 {
    struct jit_method method;
    const char *class_file, *source_file, *module;
};

struct jit_update {
    const void *address;
    unsigned size;
    int content;
};
