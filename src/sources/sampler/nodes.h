/* The process's call paths, as one tree of numbered nodes that forked children inherit.
 * All of it is safe in a signal handler and takes no lock. A result of 0 means that memory ran out. */
#pragma once

#include "base/base.h"

enum { NODE_BITS = 25 };

/* The node of `frames`, which are innermost first, below `parent`. */
uint32_t node_insert(uint32_t parent, const uintptr_t *frames, size_t count);
/* The child that has a string's id in place of an address. */
uint32_t node_named(uint32_t parent, uint32_t name);
/* The sibling at another address. */
uint32_t node_beside(uint32_t id, uintptr_t address);
/* The sibling at the start of the same function. */
uint32_t node_of_function(uint32_t id);
/* Whether `id` is a node that paths can hang under. */
bool node_exists(uint64_t id);
/* Makes sure that this process image has recorded the node. Call it before a record names the node. */
void node_define(uint32_t id);

/* Gives `*shelf` zeroed pages unless it has some. Threads may race for it. */
bool shelf_stock(void **shelf, size_t size);
