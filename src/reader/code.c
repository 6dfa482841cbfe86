#include "reader/code.h"

#include <gelf.h>

#define entry hsearch_entry /* it has a struct of that name too */
#include <search.h>
#undef entry

/* A JIT's method, which may have several ranges, or an object file in memory. */
struct owner {
    struct {
        struct id id;
        uint64_t is_object;
    } key;
    struct code_range *ranges;
    const struct text *name;
    char *image; /* of an object, until its sections have come */
    size_t image_size, sections_due;
};

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left, *b = right;
    return a->start + a->size <= b->start ? -1 : a->start >= b->start + b->size;
}

static struct code_range *loaded_at(const struct code_map *code, uint64_t start, uint64_t size)
{
    struct code_range **found =
        tfind(&(struct code_range){.start = start, .size = size}, &code->current, compare_ranges);
    return found ? *found : nullptr;
}

static void unload(struct code_map *code, struct code_range *range, int64_t time)
{
    if (!range || range->unloaded != INT64_MAX)
        return;
    range->unloaded = time;
    if (!range->host)
        tdelete(range, &code->current, compare_ranges);
}

static struct owner *owner_of(struct code_map *code, struct id id, bool is_object)
{
    if (!code->owners.item_size)
        code->owners = MAP_OF(struct owner);
    return map_get(&code->owners, &(struct owner){{id, is_object}});
}

/* New code takes the place of whatever it overlaps. */
static void add(struct code_map *code, struct code_range model, struct owner *owner)
{
    model.size = MAX(model.size, 1);
    if (model.start + model.size < model.start)
        return;
    struct code_range *range = *ARRAY_ADD(code->ranges) = pool_get(code->pool, sizeof *range);
    *range = model;
    range->unloaded = INT64_MAX;
    if (owner) {
        range->next_of_owner = owner->ranges;
        owner->ranges = range;
    }
    if (range->host) {
        range->next_inlined = range->host->inlined;
        range->host->inlined = range;
        return;
    }
    for (struct code_range *old; (old = loaded_at(code, range->start, range->size));)
        unload(code, old, range->loaded);
    tsearch(range, &code->current, compare_ranges);
}

static bool holds(const struct code_range *range, uint64_t address)
{
    return address - range->start < range->size;
}

/* Method ids are unique only within one copy of a JIT, so the address has a say too. */
static struct code_range *method_at(struct code_map *code, uint64_t id, uint64_t address)
{
    enum { MOST_TRIES = 64 };
    struct code_range *range = owner_of(code, (struct id){.d1 = id}, false)->ranges;
    for (int tries = 0; range && tries < MOST_TRIES; tries++, range = range->next_of_owner)
        if (holds(range, address))
            return range;
    return nullptr;
}

static void load_method(struct code_map *code, const struct entry *entry)
{
    const struct event *event = entry->event;
    struct code_range *host =
        event->type == REC_JIT_INLINE ? method_at(code, event->variant, event->address) : nullptr;
    if (event->type == REC_JIT_INLINE && !host)
        host = loaded_at(code, event->address, 1);
    struct code_range range = {event->address,
                               event->size,
                               demangled(code->pool, pool_intern(code->pool, event->data)->data),
                               entry->name,
                               entry->label,
                               entry->time,
                               .host = host,
                               .line_count = event->more.length / sizeof(struct code_line)};
    if (range.line_count)
        range.lines = memcpy(pool_get(code->pool, event->more.length), event->more.data, event->more.length);
    add(code, range, owner_of(code, (struct id){.d1 = event->value}, false));
}

static void unload_owner(struct code_map *code, struct owner *owner, int64_t time)
{
    for (struct code_range *range = owner->ranges; range; range = range->next_of_owner)
        unload(code, range, time);
    free(owner->image);
    map_remove(&code->owners, owner);
}

static void load_object(struct code_map *code, const struct entry *entry)
{
    const struct event *event = entry->event;
    struct owner *owner = owner_of(code, event->id, true);
    owner->name = pool_intern(code->pool, event->data);
    owner->image_size = event->more.length;
    owner->sections_due = event->value;
    owner->image =
        memcpy(memory_resize(owner->image, owner->image_size, 1), event->more.data, owner->image_size);
}

/* Adds the functions of the object's section that was loaded at `section->start`. Returns how many. */
static size_t add_functions(struct code_map *code, struct owner *owner, Elf *elf,
                            const struct code_range *section, uint64_t file_offset)
{
    size_t count = 0, names;
    GElf_Shdr table, home;
    GElf_Sym symbol;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return 0;
    for (Elf_Scn *each = nullptr; (each = elf_nextscn(elf, each));) {
        Elf_Data *data =
            gelf_getshdr(each, &table) && table.sh_type == SHT_SYMTAB ? elf_getdata(each, nullptr) : nullptr;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, table.sh_link, symbol.st_name), *home_name;
            if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !name ||
                !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) ||
                !(home_name = elf_strptr(elf, names, home.sh_name)) ||
                (file_offset != home.sh_offset && strcmp(home_name, section->name->data) != 0))
                continue;
            /* In an object that is not linked, a symbol counts from its section, whatever address that has
             * got. */
            struct code_range range = *section;
            range.start += symbol.st_value -
                           (elf64_getehdr(elf) && elf64_getehdr(elf)->e_type == ET_REL ? 0 : home.sh_addr);
            range.size = symbol.st_size;
            range.name = demangled(code->pool, name);
            add(code, range, owner);
            count++;
        }
    }
    return count;
}

static void load_section(struct code_map *code, const struct entry *entry)
{
    enum { SECTION_TEXT = 3 };
    const struct event *event = entry->event;
    struct owner *owner = owner_of(code, event->id, true);
    if (!owner->image)
        return;
    struct code_range section = {event->address, event->size, pool_intern(code->pool, event->data),
                                 &no_text,       owner->name, entry->time};
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(owner->image, owner->image_size);
    if (!(elf && add_functions(code, owner, elf, &section, event->value)) && event->variant == SECTION_TEXT) {
        section.name = owner->name;
        add(code, section, owner);
    }
    elf_end(elf);
    if (!--owner->sections_due) {
        free(owner->image);
        owner->image = nullptr;
    }
}

void code_take(struct code_map *code, const struct entry *entry)
{
    const struct event *event = entry->event;
    const struct text *path = event->type == REC_MODULE_LOAD ? pool_intern(code->pool, event->data) : nullptr;
    switch (event->type) {
    case REC_JIT_LOAD:
    case REC_JIT_INLINE:
        load_method(code, entry);
        break;
    case REC_JIT_UNLOAD:
        unload_owner(code, owner_of(code, (struct id){.d1 = event->value}, false), entry->time);
        break;
    case REC_MODULE_LOAD:
        add(code,
            (struct code_range){event->address, event->size,
                                pool_intern(code->pool, text_of(basename(path->data))), &no_text, path,
                                entry->time, .is_module = true},
            nullptr);
        break;
    case REC_MODULE_UNLOAD:
        unload(code, loaded_at(code, event->address, 1), entry->time);
        break;
    case REC_OBJECT_LOAD:
        load_object(code, entry);
        break;
    case REC_OBJECT_SECTION:
        load_section(code, entry);
        break;
    case REC_OBJECT_UNLOAD:
        unload_owner(code, owner_of(code, event->id, true), entry->time);
        break;
    default: /* an update changes a method's bytes, and not its name */
        break;
    }
}

const struct code_range *code_find(const struct code_map *code, uint64_t address)
{
    const struct code_range *found = loaded_at(code, address, 1);
    for (const struct code_range *inner = found ? found->inlined : nullptr; inner;) {
        bool inside = holds(inner, address) && inner->unloaded == INT64_MAX;
        found = inside ? inner : found;
        inner = inside ? inner->inlined : inner->next_inlined;
    }
    return found;
}

const struct text *code_name(const struct code_map *code, uint64_t address)
{
    const struct code_range *range = loaded_at(code, address, 1);
    return range ? range->name : pool_format(code->pool, "0x%lx", address);
}

/* A range is in the pool. */
static void keep(void *)
{
}

void code_free(struct code_map *code)
{
    MAP_EACH (struct owner, owner, &code->owners)
        free(owner->image);
    map_clear(&code->owners);
    tdestroy(code->current, keep);
    free(code->ranges.items);
}
