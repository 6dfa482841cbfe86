/* A symbol table is walked once, and each symbol looked up among the few wanted addresses: sorting the
 * symbols of a large program would take many times longer. */
#include "reader/binary.h"

struct symbol {
    const char *name; /* NULL if there is none */
    uint64_t start, size;
    bool local;
};

struct candidates {
    struct symbol around; /* the best that holds the address */
    struct symbol before; /* the nearest since the wanted address before this one */
};

/* Of several names for one function, the one that its callers wrote. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
    if (!b->name || a->start != b->start)
        return !b->name || a->start > b->start;
    if (!a->size != !b->size || a->local != b->local)
        return !a->size != !b->size ? a->size : b->local;
    size_t a_marks = strspn(a->name, "_"), b_marks = strspn(b->name, "_");
    return a_marks != b_marks ? a_marks < b_marks : strcspn(a->name, "@") < strcspn(b->name, "@");
}

static bool is_wanted_type(const struct origin *origin, int type, bool local)
{
    if (origin->key.kind == ORIGIN_DATA || origin->key.kind == ORIGIN_MEMBERS)
        return type == STT_OBJECT;
    return type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && !local);
}

static bool read_table(const struct origin *origin, Elf *elf, const char *table, struct candidates *all)
{
    GElf_Shdr header;
    GElf_Sym raw;
    Elf_Data *data = elf_getdata(binary_section(elf, table, &header), nullptr);
    const struct wanted *first = origin->wanted.items, *last = first + origin->wanted.count - 1;
    for (int i = 0; data && gelf_getsym(data, i, &raw); i++) {
        struct symbol symbol = {nullptr, raw.st_value, raw.st_size, GELF_ST_BIND(raw.st_info) == STB_LOCAL};
        if (!is_wanted_type(origin, GELF_ST_TYPE(raw.st_info), symbol.local) || raw.st_shndx == SHN_UNDEF ||
            raw.st_shndx == SHN_ABS || symbol.start > last->address)
            continue;
        const struct wanted *next = wanted_from(origin, symbol.start);
        struct symbol *before = &all[next - first].before;
        if ((symbol.start < before->start && next->address - symbol.start >= symbol.size) ||
            !(symbol.name = elf_strptr(elf, header.sh_link, raw.st_name)))
            continue;
        if (is_better(&symbol, before))
            *before = symbol;
        for (; next <= last && next->address - symbol.start < symbol.size; next++)
            if (is_better(&symbol, &all[next - first].around))
                all[next - first].around = symbol;
    }
    return data;
}

/* Without its version, and without what marks a compiler's copy or piece of a function. */
static const struct text *plain_name(struct pool *pool, const char *symbol)
{
    static const char *const marks[] = {".cold",     ".part.", ".isra.",      ".constprop.",
                                        ".lto_priv", ".llvm.", ".localalias", ".__uniq."};
    char *name = format_string("%.*s", (int)strcspn(symbol, "@"), symbol);
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        char *mark = strstr(name, marks[i]);
        if (mark && mark > name && mark[strlen(marks[i])] <= '9') /* a number or a dot follows, if anything */
            *mark = 0;
    }
    const struct text *plain = demangled(pool, name);
    free(name);
    return plain;
}

/* The name in the relocation for `slot`, or if that is 0, in the one at `index`. */
static const char *relocated_name(Elf *elf, const char *section, uint64_t slot, uint64_t index)
{
    GElf_Shdr header, table;
    GElf_Rela relocation;
    GElf_Sym symbol;
    Elf_Data *data = elf_getdata(binary_section(elf, section, &header), nullptr);
    for (int i = slot ? 0 : (int)MIN(index, INT32_MAX); data && gelf_getrela(data, i, &relocation); i++) {
        if (slot && relocation.r_offset != slot)
            continue;
        Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
        return gelf_getshdr(symbols, &table) &&
                       gelf_getsym(elf_getdata(symbols, nullptr), (int)GELF_R_SYM(relocation.r_info), &symbol)
                   ? elf_strptr(elf, table.sh_link, symbol.st_name)
                   : nullptr;
    }
    return nullptr;
}

/* On x86-64 a stub jumps through the slot that its relocation fills. Others come in the relocations' order.
 */
static const char *stub_target(Elf *elf, const GElf_Shdr *header, const Elf_Data *code, uint64_t offset)
{
    GElf_Ehdr file;
    bool x86 = gelf_getehdr(elf, &file) && file.e_machine == EM_X86_64;
    uint64_t size = header->sh_entsize == 8 ? 8 : 16, start = offset - offset % size, reserved = x86 ? 1 : 2;
    const char *bytes = code->d_buf, *jump = x86 && start + size <= code->d_size
                                                 ? memmem(bytes + start, size - 4, "\xff\x25", 2)
                                                 : nullptr;
    if (!jump)
        return start / size >= reserved ? relocated_name(elf, ".rela.plt", 0, start / size - reserved)
                                        : nullptr;
    int32_t distance;
    memcpy(&distance, jump + 2, sizeof distance);
    uint64_t slot = header->sh_addr + (uint64_t)(jump + 6 - bytes + distance);
    const char *name = relocated_name(elf, ".rela.plt", slot, 0);
    return name ? name : relocated_name(elf, ".rela.dyn", slot, 0);
}

static void name_stubs(struct origin *origin, Elf *elf, const char *section, struct pool *pool)
{
    GElf_Shdr header;
    const Elf_Data *code = elf_rawdata(binary_section(elf, section, &header), nullptr);
    if (!code || !code->d_buf)
        return;
    WANTED_IN (wanted, origin, header.sh_addr, header.sh_size) {
        const char *target = stub_target(elf, &header, code, wanted->address - header.sh_addr);
        wanted->function = target && *target ? pool_format(pool, "%s@plt", plain_name(pool, target)->data)
                                             : pool_intern(pool, TEXT("[plt]"));
    }
}

enum { INDEX_HEADER = 12, INDEX_ROW = 8 };

static uint64_t row_start(const Elf_Data *index, uint64_t index_address, size_t row)
{
    int32_t distance;
    memcpy(&distance, (const char *)index->d_buf + INDEX_HEADER + row * INDEX_ROW, sizeof distance);
    return index_address + (uint64_t)distance;
}

/* The start of the last function at or before `address` in the unwinder's index, or 0. */
static uint64_t function_start(const Elf_Data *index, uint64_t index_address, uint64_t address)
{
    /* Version 1, with the encodings that every linker uses: rows of two 32-bit distances from the index. */
    if (!index || !index->d_buf || index->d_size < INDEX_HEADER ||
        memcmp(index->d_buf, "\1\x1b\3\x3b", 4) != 0)
        return 0;
    size_t next = LOWER_BOUND(i, (index->d_size - INDEX_HEADER) / INDEX_ROW,
                              row_start(index, index_address, i) <= address);
    return next ? row_start(index, index_address, next - 1) : 0;
}

static void name_variables(struct origin *origin, const struct candidates *each, struct pool *pool)
{
    const char *last = nullptr;
    ARRAY_EACH (wanted, origin->wanted) {
        const struct symbol *symbol = &each++->around;
        if (symbol->name)
            wanted->function = symbol->name == last
                                   ? wanted[-1].function
                                   : pool_format(pool, "[static] %s", plain_name(pool, symbol->name)->data);
        wanted->site->size = symbol->size;
        last = symbol->name;
    }
}

static void name_members(struct origin *origin, const struct candidates *each, struct pool *pool)
{
    ARRAY_EACH (wanted, origin->wanted) {
        const struct symbol *symbol = &each++->around;
        if (!symbol->name)
            continue;
        const struct text *name = plain_name(pool, symbol->name);
        uint64_t offset = wanted->address - symbol->start;
        wanted->function = offset ? pool_format(pool, "%s+0x%lx", name->data, offset) : name;
    }
}

static void name_functions(struct origin *origin, Elf *code, const struct candidates *each, struct pool *pool)
{
    GElf_Shdr header = {};
    const Elf_Data *index = elf_rawdata(binary_section(code, ".eh_frame_hdr", &header), nullptr);
    struct symbol before = {};
    const char *last = nullptr;
    ARRAY_EACH (wanted, origin->wanted) {
        before = each->before.name ? each->before : before;
        const char *name = each++->around.name;
        uint64_t start = name ? 0 : function_start(index, header.sh_addr, wanted->address);
        if (!name && !wanted->function && !before.size && before.start >= start)
            name = before.name; /* assembly code often gives no size */
        if (name && *name == '.' && wanted->function)
            name = nullptr; /* a compiler's own symbol says less than DWARF */
        if (name)
            wanted->function = name == last ? wanted[-1].function : plain_name(pool, name);
        else if (!wanted->function && start && origin->key.kind == ORIGIN_CODE)
            wanted->function = pool_format(pool, "%s+0x%lx", origin->module->data, start);
        last = name;
    }

    static const char *const stubs[] = {".plt", ".plt.sec", ".plt.got"};
    for (size_t i = 0; i < COUNT_OF(stubs); i++)
        name_stubs(origin, code, stubs[i], pool);
}

void elf_names_read(struct origin *origin, Elf *code, Elf *debug, struct pool *pool)
{
    struct candidates *all = memory_get(origin->wanted.count * sizeof *all);
    if (!read_table(origin, debug, ".symtab", all) && !read_table(origin, code, ".symtab", all))
        read_table(origin, code, ".dynsym", all);
    if (origin->key.kind == ORIGIN_DATA)
        name_variables(origin, all, pool);
    else if (origin->key.kind == ORIGIN_MEMBERS)
        name_members(origin, all, pool);
    else
        name_functions(origin, code, all, pool);
    free(all);
}
