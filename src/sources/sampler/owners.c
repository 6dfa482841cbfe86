#include "sources/sampler/owners.h"

#include <elf.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>

#include "base/hash.h"
#include "os/module.h"
#include "recorder/emit.h"
#include "unwind/loaded.h"

enum { SETS = 1024, WAYS = 4 };

/* The modules whose mappings are recorded. A word holds a stamp above and an owner below. One that is
 * overwritten only has its mapping recorded again. */
static uint64_t recorded[SETS][WAYS];
static uint32_t doubts;

void owners_doubt(void)
{
    __atomic_fetch_add(&doubts, 1, __ATOMIC_RELAXED);
}

uint64_t owners_age(void)
{
    return (uint64_t)LOAD(doubts, RELAXED) << 32 | LOAD(emit_code_changes, ACQUIRE);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for the two ends of this library. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

bool is_runtime_code(uintptr_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_end;
}

static struct text vdso_image(const Elf64_Ehdr *header)
{
    return (struct text){(const char *)header,
                         header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
}

/* Returns the owner, which is the same whenever the same file is loaded at the same place. */
static COLD uint32_t record_mapping(const struct unwind_module *loaded, const struct link_map *map)
{
    char path[PATH_MAX];
    struct module module = {map->l_name, map->l_addr, (const void *)loaded->mapping.start};
    struct event event = {REC_MAPPING, .address = loaded->mapping.start, .size = loaded->mapping.size,
                          .value = module.bias};
    if (loaded->mapping.start == getauxval(AT_SYSINFO_EHDR)) {
        event.data = TEXT("[vdso]");
        event.more = vdso_image(module.start);
    } else {
        module_path(&module, path);
        event.data = text_of(path);
        event.more = module_build_id(&module);
    }
    emit_unasked(&event);
    return (uint32_t)hash_bytes(module.path, strlen(module.path), loaded->mark ^ module.bias) | 1;
}

uint32_t owner_find(struct owner *last, uintptr_t address)
{
    struct unwind_module loaded;
    const struct link_map *map = loaded_outline(address, &loaded);
    if (!map)
        return 2 * LOAD(emit_code_changes, ACQUIRE) + 2;
    *last = (struct owner){loaded.mapping.start, loaded.mapping.size};

    /* A module that cannot be unloaded keeps its stamp through all doubts. */
    uint64_t shape[] = {last->start, last->size, loaded.index, (uintptr_t)map};
    uint64_t hash = hash_bytes(shape, sizeof shape, image_current()), *set = recorded[hash % SETS];
    uint32_t lasting = (uint32_t)(hash >> 32) | 1, passing = lasting + 2 * LOAD(doubts, RELAXED);
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t word = LOAD(set[way], ACQUIRE);
        if (word >> 32 == lasting - 1 || word >> 32 == passing)
            return last->id = (uint32_t)word;
    }
    if (!loaded_describe(address, 0, &loaded))
        return last->id = passing;
    last->id = record_mapping(&loaded, map);
    size_t way = 0;
    while (way < WAYS && LOAD(set[way], RELAXED))
        way++;
    /* The release puts the record before the nodes of whoever finds the word. */
    STORE(set[way < WAYS ? way : clock_counter() / 64 % WAYS],
          (uint64_t)(loaded.lasting ? lasting - 1 : passing) << 32 | last->id, RELEASE);
    return last->id;
}
