/* Writers hold the guard and publish with release stores, in an order that leaves the table sound for readers
 * and for a child that another thread forks meanwhile. */
#include "recorder/names.h"

#include "base/hash.h"
#include "os/pages.h"
#include "recorder/arena.h"
#include "recorder/sink.h"

/* A slot holds a name's address, whose top 16 bits are free, and there some bits of its hash. */
enum { TAG_SHIFT = 48 };
enum { FIRST_SLOTS = 256, FETCH_AHEAD = 16, SHELF_BITS = 8 };

struct table {
    size_t mask;
    uint64_t slots[];
};

/* Names by id, on shelves that double in size and never move. */
struct numbering {
    uint32_t count;
    struct name **shelves[32];
};

static struct table *table;
static size_t population;
static struct numbering domains, strings;

static struct name *name_in(uint64_t slot)
{
    return (struct name *)(uintptr_t)(slot & ((1ULL << TAG_SHIFT) - 1));
}

static uint64_t hash_name(enum name_class class, struct text text)
{
    return XXH3_64bits(text.data, text.length) + class;
}

/* A table that has been replaced may turn to zeros under the search, so a miss counts only in the latest. */
struct name *names_find(enum name_class class, struct text text)
{
    uint64_t hash = hash_name(class, text), slot;
    for (const struct table *now, *tried = nullptr; (now = LOAD(table, ACQUIRE)) != tried; tried = now) {
        for (size_t i = hash; (slot = LOAD(now->slots[i & now->mask], ACQUIRE)); i++) {
            struct name *name = name_in(slot);
            if ((slot ^ hash) >> TAG_SHIFT == 0 && name->class == class && name->text.length == text.length &&
                memcmp(name + 1, text.data, text.length) == 0)
                return name;
        }
    }
    return nullptr;
}

static void insert(struct table *into, const struct name *name)
{
    uint64_t hash = hash_name(name->class, name->text);
    size_t i = hash;
    while (into->slots[i & into->mask])
        i++;
    STORE(into->slots[i & into->mask], hash >> TAG_SHIFT << TAG_SHIFT | (uintptr_t)name, RELEASE);
}

static size_t table_size(size_t slots)
{
    return sizeof(struct table) + slots * sizeof(uint64_t);
}

static bool make_room(void)
{
    size_t slots = table ? table->mask + 1 : 0;
    if (4 * (population + 2) <= 3 * slots)
        return true;
    size_t more = MAX(2 * slots, FIRST_SLOTS);
    struct table *old = table, *grown = pages_get(table_size(more));
    if (!grown)
        return false;
    grown->mask = more - 1;
    for (size_t i = 0; i < slots; i++) {
        if (i + FETCH_AHEAD < slots)
            __builtin_prefetch(name_in(old->slots[i + FETCH_AHEAD]) + 1);
        if (old->slots[i])
            insert(grown, name_in(old->slots[i]));
    }
    STORE(table, grown, SEQ_CST); /* a reader that finds the old one zeroed must find this one next */
    if (old)
        pages_drop(old, table_size(slots));
    return true;
}

/* The shelf of an id, and the id's place on it. */
static unsigned shelf_of(uint64_t id, size_t *place)
{
    id += 1U << SHELF_BITS;
    unsigned bits = 63U - (unsigned)__builtin_clzll(id);
    *place = id - (1ULL << bits);
    return bits - SHELF_BITS;
}

static bool number(struct numbering *numbering, struct name *name)
{
    size_t place;
    name->id = numbering->count + 1;
    unsigned shelf = shelf_of(name->id, &place);
    if (!numbering->shelves[shelf])
        numbering->shelves[shelf] = memory_forever(sizeof(struct name *) << (shelf + SHELF_BITS));
    if (!numbering->shelves[shelf] || name->id >= INT32_MAX)
        return false;
    numbering->shelves[shelf][place] = name;
    sink_define(name);
    STORE(numbering->count, name->id, RELEASE);
    return true;
}

static struct name *numbered(const struct numbering *numbering, uint64_t id)
{
    size_t place;
    if (id - 1 >= LOAD(numbering->count, ACQUIRE))
        return nullptr;
    unsigned shelf = shelf_of(id, &place);
    return numbering->shelves[shelf][place];
}

struct name *names_domain(uint64_t id)
{
    return numbered(&domains, id);
}

struct name *names_string(uint64_t id)
{
    return numbered(&strings, id);
}

struct name *names_add_guarded(enum name_class class, struct text text, name_setup *setup,
                               const void *argument)
{
    struct name *name = names_find(class, text);
    if (name || !make_room() || !(name = memory_forever(sizeof *name + text.length + 1)))
        return name;
    name->text = (struct text){memcpy(name + 1, text.data, text.length), text.length};
    name->class = (uint8_t)class;
    if (class <= NAME_VARIABLE && !number(class == NAME_DOMAIN ? &domains : &strings, name))
        return nullptr;
    if (setup)
        setup(name, argument);
    population++;
    insert(table, name);
    return name;
}

struct name *names_add(enum name_class class, struct text text, name_setup *setup, const void *argument)
{
    struct guard guard;
    struct name *name = names_find(class, text);
    if (name || !guard_enter(&guard))
        return name;
    name = names_add_guarded(class, text, setup, argument);
    guard_leave(&guard);
    return name;
}
