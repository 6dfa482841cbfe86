/* What the loader has mapped.
 *
 * A garbage address can point into a module that another thread is unloading. A module is therefore read in
 * place only while it is held: it came with the program, or this thread is running its code. */
#pragma once

#include "unwind/unwind.h"

struct link_map;

/* Describes the module that holds `address`. `running` is the thread's own pc, or 0. */
bool loaded_describe(uintptr_t address, uintptr_t running, struct unwind_module *module);
/* Sets only what the loader itself knows. The result must not be followed unless the module is held. */
const struct link_map *loaded_outline(uintptr_t address, struct unwind_module *module);
bool loaded_has(uintptr_t address);
bool loaded_is_held(const struct unwind_module *module, uintptr_t running);
/* Whether the loader still has a module of this shape here. Reads nothing of the module. */
bool loaded_is_in_place(const struct unwind_module *module);
/* Whether it is also the same file. Costs system calls unless the module is held. */
bool loaded_is_same_file(const struct unwind_module *module, uintptr_t running);
