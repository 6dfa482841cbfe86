#include "unwind/loaded.h"

#include <sys/auxv.h>

#include "os/find_object.h"
#include "unwind/table.h"

#define FIELD(table, base, type, member) \
    table_unsigned_at(table, (base) + offsetof(type, member), sizeof(((type *)0)->member))

struct segments {
    uintptr_t at, count, bias;
};

bool unwind_available(void)
{
    return _dl_find_object != nullptr;
}

static bool find(uintptr_t address, struct dl_find_object *found)
{
    return unwind_available() && _dl_find_object((void *)address, found) == 0;
}

static NOINLINE const struct link_map *map_of(uintptr_t address)
{
    struct dl_find_object found;
    return find(address, &found) ? found.dlfo_link_map : nullptr;
}

bool loaded_has(uintptr_t address)
{
    return map_of(address) != nullptr;
}

NOINLINE const struct link_map *loaded_outline(uintptr_t address, struct unwind_module *module)
{
    struct dl_find_object found;
    if (!find(address, &found))
        return nullptr;
    uintptr_t start = (uintptr_t)found.dlfo_map_start;
    *module = (struct unwind_module){.mapping = {start, (uintptr_t)found.dlfo_map_end - start},
                                     .index = (uintptr_t)found.dlfo_eh_frame};
    return found.dlfo_link_map;
}

/* dlopen appends to the list of modules, so the part up to the loader's own entry never changes. */
static bool precedes(const struct link_map *map, const struct link_map *loader)
{
    while (loader && loader != map)
        loader = loader->l_prev;
    return loader != nullptr;
}

static struct segments segments_of(struct table *table, uintptr_t header)
{
    if (table_unsigned_at(table, header, SELFMAG) != raw_half((uintptr_t)ELFMAG))
        return (struct segments){};
    struct segments segments = {.at = header + FIELD(table, header, Elf64_Ehdr, e_phoff)};
    segments.count = FIELD(table, header, Elf64_Ehdr, e_phnum);
    for (uintptr_t i = 0, at = segments.at; i < segments.count; i++, at += sizeof(Elf64_Phdr)) {
        if (FIELD(table, at, Elf64_Phdr, p_type) == PT_LOAD) {
            segments.bias = header + FIELD(table, at, Elf64_Phdr, p_offset);
            segments.bias -= FIELD(table, at, Elf64_Phdr, p_vaddr);
            break;
        }
    }
    return segments;
}

/* The build id is the best mark. It has to lie in the first page, which any successor can read too. */
static void mark_build_id(struct table *table, struct unwind_range notes, struct unwind_module *module)
{
    struct unwind_range page = {module->mapping.start, PEEK_PAGE};
    uintptr_t at = notes.start;
    while (range_holds(notes, at, sizeof(Elf64_Nhdr)) && range_holds(page, at, sizeof(Elf64_Nhdr))) {
        uintptr_t content = at + sizeof(Elf64_Nhdr) + round_up(FIELD(table, at, Elf64_Nhdr, n_namesz), 4);
        if (FIELD(table, at, Elf64_Nhdr, n_type) == NT_GNU_BUILD_ID && range_holds(page, content, WORD))
            module->mark_at = content;
        at = content + round_up(FIELD(table, at, Elf64_Nhdr, n_descsz), 4);
    }
}

static struct unwind_range hull(struct unwind_range a, struct unwind_range b)
{
    uintptr_t start = MIN(a.start, b.start);
    return (struct unwind_range){start, MAX(a.start + a.size, b.start + b.size) - start};
}

static void read_segments(struct table *table, struct segments segments, struct unwind_module *module)
{
    for (uintptr_t i = 0, at = segments.at; i < segments.count; i++, at += sizeof(Elf64_Phdr)) {
        uint64_t type = FIELD(table, at, Elf64_Phdr, p_type), flags = FIELD(table, at, Elf64_Phdr, p_flags);
        struct unwind_range range = {.start = segments.bias + FIELD(table, at, Elf64_Phdr, p_vaddr)};
        range.size = FIELD(table, at, Elf64_Phdr, p_filesz);
        if (type == PT_NOTE && !module->lasting)
            mark_build_id(table, range, module);
        if (type != PT_LOAD)
            continue;
        /* Where the kernel left gaps in a module, the loader reports only one segment of it. */
        if (module->lasting)
            module->mapping = hull(module->mapping, range);
        if (!(flags & PF_R) || !range_holds(module->mapping, range.start, range.size))
            continue;
        if (range_holds(range, module->index, 1))
            module->tables = range;
        if ((flags & PF_X) && range.size > module->code.size)
            module->code = range;
    }
}

bool loaded_describe(uintptr_t address, uintptr_t running, struct unwind_module *module)
{
    const struct link_map *map = loaded_outline(address, module);
    if (!map)
        return false;
    /* The kernel always passes these, so getauxval() leaves errno alone. */
    uintptr_t program_segments = getauxval(AT_PHDR), loader_header = getauxval(AT_BASE);
    const struct link_map *loader = map_of(loader_header);
    bool is_program = map == map_of(program_segments);
    module->lasting = is_program || precedes(map, loader);

    struct table table;
    struct segments segments;
    table_open(&table, module, false);
    uintptr_t header = map == loader ? loader_header : module->mapping.start;
    if (is_program) {
        segments = (struct segments){program_segments, getauxval(AT_PHNUM), map->l_addr};
        table.direct = (struct unwind_range){segments.at, segments.count * sizeof(Elf64_Phdr)};
    } else {
        if (loaded_is_held(module, running))
            table.direct = (struct unwind_range){header, PEEK_PAGE};
        segments = segments_of(&table, header);
        /* Without a build id: where the section headers start, which moves with most changes. */
        module->mark_at = header + offsetof(Elf64_Ehdr, e_shoff);
    }
    if (map == loader)
        module->entry = segments.bias + FIELD(&table, header, Elf64_Ehdr, e_entry);
    read_segments(&table, segments, module);
    if (!module->lasting)
        module->mark = table_unsigned_at(&table, module->mark_at, WORD);
    return !table.failed;
}

bool loaded_is_held(const struct unwind_module *module, uintptr_t running)
{
    return module->lasting || range_holds(module->mapping, running, 1);
}

bool loaded_is_in_place(const struct unwind_module *module)
{
    struct dl_find_object found;
    return find(module->mapping.start, &found) && (uintptr_t)found.dlfo_map_start == module->mapping.start &&
           (uintptr_t)found.dlfo_map_end == module->mapping.start + module->mapping.size &&
           (uintptr_t)found.dlfo_eh_frame == module->index;
}

bool loaded_is_same_file(const struct unwind_module *module, uintptr_t running)
{
    uintptr_t mark = 0;
    if (loaded_is_held(module, running))
        return raw_word(module->mark_at) == module->mark;
    return peek_copy(&mark, module->mark_at, WORD) && mark == module->mark;
}
