/* This process image's file in the recording, handed out in mapped blocks. It needs the guard unless
 * said. Once space runs out the store stays stopped, so what a recording lacks is always its tail. */
#pragma once

#include "recorder/lane.h"

/* Makes the file, and sets the rest of its first page as `first`. Stops if it cannot. */
bool store_open(struct clock_pair start, struct block *first);
/* Maps a zeroed block of `wanted` bytes, or failing that `least`. Stops if it cannot. */
bool store_block(size_t least, size_t wanted, struct block *block);
/* The block has its first chunk, so readers may expect it. */
void store_publish(const struct block *block);
void store_release(struct block *block);
/* Bytes in blocks that have not been released. */
size_t store_mapped(void);
/* Cuts the file back to its blocks. */
void store_trim(void);

/* As sink_confine(), for forked children too. What needs more stops the store. Needs no guard. */
void store_confine(bool may_map);
bool store_is_confined(void);

/* For the SIGBUS handler. Puts private zeros in the place of a page that the file has lost, if it is a
 * header's or `in_block`, and stops. */
bool store_repair(const void *address, bool in_block);

void store_stop(uint32_t cause);
bool store_is_stopped(void);
uint32_t *store_own_pause_word(void);
void store_connect(void);
/* See sink_keep_access(). */
void store_keep_access(void);
/* Its place in the header, or NULL. Needs no guard. */
uint64_t *store_cpu_counted(void);
/* Needs no guard. */
void store_tally(uint32_t row, enum tally tally);
