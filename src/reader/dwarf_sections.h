/* Compressed debug sections, made plain for libdw. It would inflate all of each, at a third of libdeflate's
 * speed, and for the C library's debug file that takes longer than all else in a short run. */
#pragma once

#include "reader/binary.h"

struct packed_section {
    struct text packed;
    unsigned char *plain;
    size_t size, done; /* of `plain`, and how much of it is filled in */
};

struct dwarf_sections {
    struct packed_section info;
    /* Where the units start that .debug_aranges names for the wanted addresses. Those are done. */
    ARRAY(uint64_t) units;
};

/* Comes before dwarf_begin_elf(). Of .debug_info it inflates only as much as the wanted addresses seem to
 * need. The caller frees the list of units. */
void dwarf_sections_prepare(struct dwarf_sections *sections, const struct origin *origin, Elf *elf,
                            struct pool *scratch);
/* Inflates the rest. Pointers into the sections stay valid. */
void dwarf_sections_complete(struct dwarf_sections *sections);
