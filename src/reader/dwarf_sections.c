#include "reader/dwarf_sections.h"

#include <libdeflate.h>

/* libdeflate has no call for the start of a stream. But it writes in order, and stops at the first piece that
 * has no room, of which the longest is a stored block. If it ever left nothing, no unit would be found, and
 * the rest would be asked for. */
enum { LONGEST_PIECE = 64 * KIB };

/* Fills in at least the first `size` bytes. A section that is damaged reads as zeros. */
static void inflate_to(struct packed_section *section, size_t size)
{
    if (section->done >= size)
        return;
    bool whole = size + LONGEST_PIECE >= section->size;
    size_t room = whole ? section->size : size + LONGEST_PIECE;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater || libdeflate_zlib_decompress(inflater, section->packed.data, section->packed.length,
                                                section->plain, room, nullptr) !=
                         (whole ? LIBDEFLATE_SUCCESS : LIBDEFLATE_INSUFFICIENT_SPACE))
        memset(section->plain, 0, room);
    libdeflate_free_decompressor(inflater);
    section->done = whole ? section->size : size;
}

/* Its size is 0 unless it is one that we can inflate. Others are left to libdw. */
static struct packed_section packed_of(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr packing;
    const Elf_Data *raw;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
        !(header.sh_flags & SHF_COMPRESSED) || gelf_getclass(elf) != ELFCLASS64 ||
        !(raw = elf_rawdata(section, nullptr)) || !gelf_getchdr(section, &packing) ||
        packing.ch_type != ELFCOMPRESS_ZLIB || packing.ch_size / DEFLATE_BEST_RATIO > raw->d_size)
        return (struct packed_section){};
    return (struct packed_section){{(const char *)raw->d_buf + sizeof packing, raw->d_size - sizeof packing},
                                   .size = packing.ch_size};
}

/* From now on libelf gives `plain` as the section's contents. Returns where the next section's may start. */
static unsigned char *replace(Elf_Scn *section, struct packed_section *packed, unsigned char *plain)
{
    GElf_Shdr header;
    Elf_Data *raw = elf_rawdata(section, nullptr), *data = elf_getdata(section, nullptr);
    packed->plain = plain;
    if (data && gelf_getshdr(section, &header)) {
        header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
        gelf_update_shdr(section, &header);
        raw->d_buf = data->d_buf = plain;
        raw->d_size = data->d_size = packed->size;
    }
    return plain + round_up(packed->size, sizeof(uint64_t));
}

static void hide(Elf *elf, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = binary_section(elf, name, &header);
    header.sh_type = SHT_NOBITS;
    if (section)
        gelf_update_shdr(section, &header);
}

/* Each unit that has code has one of these in .debug_aranges, and then its ranges. */
struct range_set {
    uint32_t length;
    uint16_t version;
    uint32_t unit;
    uint8_t address_size, segment_size;
    uint32_t padding;
} __attribute__((packed));

static bool has_wanted(const struct origin *origin, const char *ranges, const char *end)
{
    for (uint64_t range[2]; (size_t)(end - ranges) >= sizeof range; ranges += sizeof range) {
        memcpy(range, ranges, sizeof range);
        WANTED_IN (wanted, origin, range[0], range[1])
            return true;
    }
    return false;
}

/* Lists the wanted units, and returns an offset that none reaches past. Only the usual form of the table is
 * read, with 64-bit addresses and the units in order. For any other it returns SIZE_MAX. libdw's reader of
 * the table is of no use here, since it looks at each unit. */
static size_t find_units(struct dwarf_sections *sections, const struct origin *origin, const Elf_Data *table)
{
    size_t bound = SIZE_MAX;
    uint64_t least_unit = 0;
    const char *at = table && table->d_buf ? table->d_buf : "", *end = at + (table ? table->d_size : 0);
    for (struct range_set set; (size_t)(end - at) >= sizeof set; at += sizeof set.length + set.length) {
        memcpy(&set, at, sizeof set);
        size_t size = sizeof set.length + set.length;
        if (size < sizeof set || size > (size_t)(end - at) || set.address_size != sizeof(uint64_t) ||
            set.unit < least_unit)
            return SIZE_MAX;
        least_unit = set.unit + 1ULL;
        bound = MIN(bound, set.unit);
        if (has_wanted(origin, at + sizeof set, at + size)) {
            *ARRAY_ADD(sections->units) = set.unit;
            bound = SIZE_MAX;
        }
    }
    return bound;
}

void dwarf_sections_prepare(struct dwarf_sections *sections, const struct origin *origin, Elf *elf,
                            struct pool *scratch)
{
    static const char *const unused[] = {".debug_loc",     ".debug_loclists", ".debug_macro",
                                         ".debug_macinfo", ".debug_frame",    ".debug_pubnames"};
    *sections = (struct dwarf_sections){};
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        hide(elf, unused[i]);
    size_t total = 0;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));)
        total += round_up(packed_of(elf, section).size, sizeof(uint64_t));
    if (!total)
        return;

    /* .debug_info comes last, so that the pages of what is not needed are never touched. */
    GElf_Shdr header;
    Elf_Scn *info = binary_section(elf, ".debug_info", &header);
    unsigned char *plain = pool_get_huge(scratch, total);
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
        struct packed_section packed = packed_of(elf, section);
        if (section != info && packed.size) {
            plain = replace(section, &packed, plain);
            inflate_to(&packed, packed.size);
        }
    }
    sections->info = packed_of(elf, info);
    if (!sections->info.size)
        return;
    replace(info, &sections->info, plain);
    size_t bound =
        find_units(sections, origin, elf_getdata(binary_section(elf, ".debug_aranges", &header), nullptr));
    inflate_to(&sections->info, MIN(bound, sections->info.size));
}

void dwarf_sections_complete(struct dwarf_sections *sections)
{
    inflate_to(&sections->info, sections->info.size);
}
