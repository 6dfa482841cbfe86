/* Only the units that hold a wanted address are read, each once for all its addresses, and within a unit
 * only the functions that hold one. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "reader/dwarf_sections.h"

enum { DEEPEST_SCOPE = 256, LONGEST_REFERENCE_CHAIN = 8 };

/* Compilers differ in where they put a function's code, so a unit is searched ever deeper. */
enum reach { TOP_LEVEL, NAMESPACES, EVERYWHERE };

enum progress { UNPLACED, IN_UNIT, IN_FUNCTION, DONE };

/* By the address of a string or an entry in the debug sections. */
struct known_text {
    const void *key;
    const struct text *text;
};

struct known_scope {
    const void *key;
    ARRAY(Dwarf_Off) children;
};

struct search {
    struct origin *origin;
    struct pool *pool, *scratch;
    struct dwarf_sections *sections;
    uint8_t *progress;        /* of each wanted address */
    size_t unplaced;          /* how many of those are in no unit yet */
    ARRAY(size_t) in_unit;    /* the wanted addresses of the unit */
    size_t left;              /* how many of those have no function yet */
    struct map texts, scopes; /* what was looked up before */
    Dwarf_Files *files;
    const char *folder;
    enum reach reach;
};

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static const struct text *file_text(struct search *search, const char *path)
{
    if (!path)
        return &no_text;
    struct known_text *known = map_get(&search->texts, &path);
    if (!known->text)
        known->text = *path == '/' || !search->folder || *search->folder != '/'
                          ? pool_intern(search->pool, text_of(path))
                          : pool_format(search->pool, "%s/%s", search->folder, path);
    return known->text;
}

/* Moves `scope` to its child that is or holds the entry at `offset`. */
static bool step_towards(struct search *search, Dwarf_Die *scope, Dwarf_Off offset)
{
    struct known_scope *known = map_get(&search->scopes, &scope->addr);
    Dwarf_Die child;
    if (!known->children.count)
        for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child))
            *ARRAY_ADD(known->children) = dwarf_dieoffset(&child);
    size_t low = LOWER_BOUND(i, known->children.count, known->children.items[i] <= offset);
    return low && dwarf_offdie(dwarf_cu_getdwarf(scope->cu), known->children.items[low - 1], scope);
}

static bool is_cpp(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* NULL unless it has a mangled C++ name. */
static const struct text *linked_name(struct search *search, Dwarf_Die *function)
{
    const char *mangled = string_of(function, DW_AT_linkage_name);
    mangled = mangled ? mangled : string_of(function, DW_AT_MIPS_linkage_name);
    if (!mangled || strncmp(mangled, "_Z", 2) != 0)
        return nullptr;
    struct known_text *known = map_get(&search->texts, &mangled);
    return known->text = known->text ? known->text : demangled(search->pool, mangled);
}

/* GCC gives no mangled name to lambdas and to C++ functions that are private to their file. */
static const struct text *qualified_name(struct search *search, Dwarf_Die *declaration, const char *name)
{
    const char *prefix = "";
    Dwarf_Die scope;
    Dwarf_Off offset = dwarf_dieoffset(declaration);
    bool nests = dwarf_diecu(declaration, &scope, nullptr, nullptr) && is_cpp(&scope);
    for (int depth = 0; nests && depth < DEEPEST_SCOPE && step_towards(search, &scope, offset) &&
                        scope.addr != declaration->addr;
         depth++) {
        const char *part = string_of(&scope, DW_AT_name);
        int tag = dwarf_tag(&scope);
        if (!part)
            part = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
        const struct text *whole = tag == DW_TAG_subprogram ? linked_name(search, &scope) : nullptr;
        if (tag != DW_TAG_lexical_block)
            prefix =
                pool_format(search->scratch, "%s%s::", whole ? "" : prefix, whole ? whole->data : part)->data;
    }
    return pool_format(search->pool, "%s%s", prefix, name);
}

/* Before version 17, clang names the bodies of OpenMP constructs alike in every file. */
static bool is_outlined(Dwarf_Die *function)
{
    const char *name = string_of(function, DW_AT_name);
    return name && strncmp(name, ".omp_outlined.", strlen(".omp_outlined.")) == 0;
}

static const struct text *outlined_name(struct search *search, Dwarf_Die *function)
{
    /* dwarf_decl_file() takes DWARF 5's file 0, the unit's own, for none. */
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0;
    dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index);
    const char *file = dwarf_filesrc(search->files, index, nullptr, nullptr);
    int line;
    return file && dwarf_decl_line(function, &line) == 0
               ? pool_format(search->pool, "omp_outlined (%s:%d)", basename(file), line)
               : nullptr;
}

/* Whether the link may lead to a unit that has yet to be inflated. */
static bool leads_ahead(const struct search *search, const Dwarf_Attribute *link)
{
    uint32_t offset;
    if (link->form != DW_FORM_ref_addr)
        return link->form == DW_FORM_ref_sig8;
    memcpy(&offset, link->valp, sizeof offset);
    return offset >= search->sections->info.done;
}

/* After this, libdw can follow the same links for the function's attributes. */
static Dwarf_Die declaration_of(struct search *search, Dwarf_Die function)
{
    Dwarf_Attribute link;
    Dwarf_Die next;
    for (int i = 0; i < LONGEST_REFERENCE_CHAIN && (dwarf_attr(&function, DW_AT_abstract_origin, &link) ||
                                                    dwarf_attr(&function, DW_AT_specification, &link));
         i++) {
        if (leads_ahead(search, &link))
            dwarf_sections_complete(search->sections);
        if (!dwarf_formref_die(&link, &next))
            break;
        function = next;
    }
    return function;
}

/* NULL if it has none. The body of an OpenMP construct that is `inlined` has none: its wrapper stands for it.
 */
static const struct text *function_name(struct search *search, Dwarf_Die *function, bool inlined)
{
    Dwarf_Die declaration = declaration_of(search, *function);
    if (is_outlined(function))
        return inlined ? nullptr : outlined_name(search, function);
    const struct text *linked = linked_name(search, function);
    if (linked)
        return linked;
    const char *name = string_of(function, DW_AT_name);
    const struct known_text *known = map_find(&search->texts, &declaration.addr);
    if (known || !name)
        return known ? known->text : nullptr;
    const struct text *qualified = qualified_name(search, &declaration, name);
    return ((struct known_text *)map_get(&search->texts, &declaration.addr))->text = qualified;
}

static void add_inlined(struct search *search, struct wanted *wanted, Dwarf_Die *call)
{
    const struct text *function = function_name(search, call, true);
    if (!function)
        return;
    const char *file = dwarf_filesrc(search->files, number_of(call, DW_AT_call_file), nullptr, nullptr);
    struct inlined *inlined = pool_get(search->scratch, sizeof *inlined);
    *inlined = (struct inlined){wanted->innermost, function, file_text(search, file),
                                (uint32_t)number_of(call, DW_AT_call_line)};
    wanted->innermost = inlined;
}

/* Takes the addresses of a unit, function or inlined call that have come as far as `from`. */
static bool claim(struct search *search, Dwarf_Die *die, enum progress from)
{
    bool any = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (start <= 1 || end < start) /* the linker dropped this code */
            continue;
        WANTED_IN (wanted, search->origin, start, end - start) {
            size_t index = (size_t)(wanted - search->origin->wanted.items);
            if (search->progress[index] != from)
                continue;
            any = true;
            if (from == UNPLACED) {
                search->progress[index] = IN_UNIT;
                search->unplaced--;
                *ARRAY_ADD(search->in_unit) = index;
            } else if (from == IN_UNIT) {
                search->progress[index] = IN_FUNCTION;
                search->left--;
                wanted->function = function_name(search, die, false);
            } else {
                add_inlined(search, wanted, die);
            }
        }
    }
    return any;
}

/* `inside` says that the scope is part of a function that was just claimed. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SCOPE bounds it. */
static void walk(struct search *search, Dwarf_Die *scope, bool inside, unsigned depth)
{
    Dwarf_Die die;
    for (int end = depth > DEEPEST_SCOPE || dwarf_child(scope, &die); !end && (inside || search->left);
         end = dwarf_siblingof(&die, &die)) {
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram: {
            bool claimed = claim(search, &die, IN_UNIT);
            if (claimed || search->reach == EVERYWHERE)
                walk(search, &die, claimed, depth + 1);
            break;
        }
        case DW_TAG_inlined_subroutine:
            if (inside && claim(search, &die, IN_FUNCTION))
                walk(search, &die, true, depth + 1);
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
            walk(search, &die, inside, depth + 1);
            break;
        case DW_TAG_namespace:
        case DW_TAG_module:
            if (search->reach >= NAMESPACES)
                walk(search, &die, false, depth + 1);
            break;
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
            if (search->reach == EVERYWHERE)
                walk(search, &die, false, depth + 1);
            break;
        default:
            break;
        }
    }
}

static void read_unit(struct search *search, Dwarf_Die *unit)
{
    uint8_t type;
    Dwarf_Die split = {};
    if (dwarf_cu_info(unit->cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) != 0)
        return;
    Dwarf_Die *root = type == DW_UT_skeleton && split.addr ? &split : unit;
    if (dwarf_getsrcfiles(unit, &search->files, nullptr) != 0)
        search->files = nullptr;
    search->folder = string_of(unit, DW_AT_comp_dir);
    search->left = search->in_unit.count;
    for (search->reach = TOP_LEVEL; search->reach <= EVERYWHERE; search->reach++)
        walk(search, root, false, 0);

    ARRAY_EACH (index, search->in_unit) {
        struct wanted *wanted = &search->origin->wanted.items[*index];
        Dwarf_Line *line = dwarf_getsrc_die(unit, wanted->address);
        int number;
        search->progress[*index] = DONE;
        if (line && dwarf_lineno(line, &number) == 0) {
            wanted->file = file_text(search, dwarf_linesrc(line, nullptr, nullptr));
            wanted->line = (uint32_t)number;
        }
    }
    search->in_unit.count = 0;
}

/* No unit has the linker's stubs, so a search for one would go through them all. */
static void pass_over_stubs(struct search *search, Elf *elf)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : nullptr;
        if (!name || strncmp(name, ".plt", strlen(".plt")) != 0)
            continue;
        WANTED_IN (wanted, search->origin, header.sh_addr, header.sh_size) {
            uint8_t *progress = &search->progress[wanted - search->origin->wanted.items];
            search->unplaced -= *progress == UNPLACED;
            *progress = DONE;
        }
    }
}

/* Compilers need not list a unit in .debug_aranges, so the others are searched for what is left. */
static void read_units(struct search *search, Dwarf *dwarf)
{
    Dwarf_Die unit;
    ARRAY_EACH (offset, search->sections->units) {
        size_t header_size;
        if (dwarf_nextcu(dwarf, *offset, &(Dwarf_Off){0}, &header_size, nullptr, nullptr, nullptr) == 0 &&
            dwarf_offdie(dwarf, *offset + header_size, &unit) && claim(search, &unit, UNPLACED))
            read_unit(search, &unit);
    }
    if (search->unplaced)
        dwarf_sections_complete(search->sections);
    for (Dwarf_CU *each = nullptr;
         search->unplaced && dwarf_get_units(dwarf, each, &each, nullptr, nullptr, &unit, nullptr) == 0;)
        if (unit.addr && claim(search, &unit, UNPLACED))
            read_unit(search, &unit);
}

void dwarf_names_read(struct origin *origin, Elf *elf, struct pool *pool, struct pool *scratch)
{
    struct dwarf_sections sections;
    dwarf_sections_prepare(&sections, origin, elf, scratch);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, nullptr);
    struct search search = {origin,
                            pool,
                            scratch,
                            &sections,
                            pool_get(scratch, origin->wanted.count),
                            origin->wanted.count,
                            .texts = MAP_OF(struct known_text),
                            .scopes = MAP_OF(struct known_scope)};
    pass_over_stubs(&search, elf);
    if (dwarf)
        read_units(&search, dwarf);
    free(sections.units.items);
    MAP_EACH (struct known_scope, known, &search.scopes)
        free(known->children.items);
    map_clear(&search.scopes);
    map_clear(&search.texts);
    free(search.in_unit.items);
    dwarf_end(dwarf);
}
