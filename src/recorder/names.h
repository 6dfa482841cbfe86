/* One table of everything that the program names. Looking up takes no lock. Nothing is ever freed, and forked
 * children inherit it all, since the program keeps the handles. */
#pragma once

#include "base/base.h"

enum name_class {
    NAME_DOMAIN, /* has an id of its own kind, so that domains stay few */
    NAME_STRING, /* has a string id */
    NAME_RECORD, /* has a string id; its text is the general record that defines it, and RECORD_SLACK zeros */
    NAME_FUNCTION, /* has a string id; its text is a struct place_key and then a module's path */
    NAME_VARIABLE, /* the same */
    NAME_TEXT,     /* has no id and is not recorded; just a lasting copy */
    NAME_OBJECT,   /* has no id and is not recorded; a source's key to an object of its own */
};

struct place_key {
    uint64_t offset; /* the address in the module's file */
    uint64_t build;  /* tells two builds at one path apart */
    const void *address;
};

enum { NAME_HANDLE_SIZE = 48 };

struct name {
    struct text text; /* also ends in a zero */
    uint32_t id;
    uint8_t class;
    /* What the source gives to the program for it. */
    alignas(16) unsigned char handle[NAME_HANDLE_SIZE];
};

/* Fills in the handle of a new name before any other thread can find it. Runs under the guard. */
typedef void name_setup(struct name *name, const void *argument);

struct name *names_find(enum name_class class, struct text text);
/* Finds or adds. NULL without memory, or inside the guard. */
struct name *names_add(enum name_class class, struct text text, name_setup *setup, const void *argument);
/* The same for a caller that holds the guard. */
struct name *names_add_guarded(enum name_class class, struct text text, name_setup *setup,
                               const void *argument);

/* Ids count from 1. NULL for an id that was never given out. */
struct name *names_domain(uint64_t id);
struct name *names_string(uint64_t id);
