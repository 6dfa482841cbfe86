/* Universal IDs, as the hash and the dispatcher give them. */
#include "client.h"
#include "site/key.h"

static char **arguments;

static uint64_t first_id(struct xpti_payload payload)
{
    struct site_key key = site_key_of_payload(&payload);
    return site_id(site_tuple_of(&key), 0);
}

static uint64_t registered(struct xpti_payload payload)
{
    return xptiRegisterPayload(&payload);
}

/* Prints an address, and the IDs of sites that are registered in the order that the second argument gives. */
static void print(void)
{
    struct xpti_payload payloads[] = {
        {"f", NULL, "a.cpp", 3, 4},
        {"f", NULL, "a.cpp", 3, 5},
        {"f", NULL, "a.cpp", 4, 3},
        {"f", "g", "a.cpp", 3, 4},
        {"g", "f", "a.cpp", 3, 4},
        {"a.cpp", NULL, "f", 3, 4},
        {"f"},
        {.source_file = "f"},
        {.stack_trace = "f"},
        {"liquid"}, /* these two have one FNV-1a */
        {"costarring"},
        {"f", NULL, "a.cpp", 3, 4, (const void *)print},
        {.code_ptr_va = (const void *)print},
        {.code_ptr_va = (const char *)print + 1},
        {.code_ptr_va = (const void *)xptiMakeEvent},
        {"on the stack", .code_ptr_va = &payloads},
    };
    size_t count = COUNT_OF(payloads);
    for (size_t i = 0; i < count; i++) {
        struct xpti_payload *payload = &payloads[strcmp(arguments[2], "forward") == 0 ? i : count - 1 - i];
        payload->flags = XPTI_HAS_NAME;
        EXPECT(xptiRegisterPayload(payload) == first_id(*payload));
        EXPECT(first_id(*xptiQueryPayloadByUID(payload->internal)) == payload->internal);
    }
    printf("%p\n", (void *)print);
    for (size_t i = 0; i < count; i++)
        printf("%016llx\n", (unsigned long long)payloads[i].internal);
}

static void find(void)
{
    struct xpti_event *one = visit(payload_at("f", "a.cpp", 3)), *two = visit(payload_at("f", "a.cpp", 3));
    uint64_t site = one->payload->internal, gone = two->unique_id;
    EXPECT(site == first_id(payload_at("f", "a.cpp", 3)) && two->payload == one->payload);
    EXPECT(xptiFindEvent(one->unique_id) == one && xptiFindEvent(gone) == two && one != two);
    struct xpti_event *lasting = (struct xpti_event *)xptiFindEvent(site);
    EXPECT(lasting->unique_id == site && lasting->payload == one->payload);
    EXPECT(xptiAddMetadata(lasting, "key", 1) == XPTI_SUCCESS && xptiLookupEvent(site));
    xptiReleaseEvent(lasting);
    xptiReleaseEvent(two);
    EXPECT(xptiFindEvent(site) == lasting && lasting->metadata.count == 1);
    char key[] = "key"; /* it is known by its text, not its address */
    EXPECT(xptiAddMetadata(lasting, key, 2) == XPTI_DUPLICATE);
    key[2] = 'g';
    EXPECT(xptiAddMetadata(lasting, key, 2) == XPTI_SUCCESS && lasting->metadata.count == 2);
    EXPECT(visit(payload_at("g", "a.cpp", 3))->unique_id != gone && !xptiFindEvent(gone));
    EXPECT(strcmp(xptiLookupString((uint32_t)one->payload->uid.p2), "f") == 0);

    char name[] = "before"; /* one buffer, two sites */
    EXPECT(strcmp(visit(payload_at(name, NULL, 0))->payload->name, "before") == 0);
    strcpy(name, "behind");
    EXPECT(strcmp(visit(payload_at(name, NULL, 0))->payload->name, "behind") == 0);
    struct xpti_payload changed = *one->payload; /* still says that it is registered */
    changed.line_no++;
    EXPECT(visit(changed)->payload->line_no == 4);
    struct xpti_payload bare = {.code_ptr_va = name, .flags = XPTI_HAS_ADDRESS}, next = bare;
    next.code_ptr_va = name + 1;
    EXPECT(registered(bare) != registered(next));
}

/* XXH3 multiplies the second word of 32 bytes by zero if the first is that of its secret. */
static void collide(void)
{
    enum { COUNT = 300 };
    char name[40], *copy;
    uint64_t ids[COUNT], shared = 0;
    for (uint64_t round = 1; round <= 2; round++)
        for (int i = 0; i < COUNT; i++) {
            snprintf(name, sizeof name, "\xb8\xfe\x6c\x39\x23\xa4\x4b\xbe%08dsixteen-the-same", i);
            struct xpti_payload payload = payload_at(name, "a.cpp", 3);
            shared = shared ? shared : first_id(payload);
            EXPECT(first_id(payload) == shared);
            const struct xpti_event *event = visit(payload);
            EXPECT(event->instance_id == round && strcmp(event->payload->name, name) == 0);
            EXPECT(round == 1 || ids[i] == event->payload->internal);
            ids[i] = event->payload->internal;
            EXPECT((ids[i] == shared) == (i == 0) && xptiFindEvent(ids[i])->payload == event->payload);
            EXPECT(strcmp(xptiLookupString(xptiRegisterString(name, &copy)), name) == 0);
        }
}

/* Neighbours differ by one in line, name or address. The last kind is all three at once. */
static struct site_key key_number(const char *kind, uint32_t i, char name[32], char file[32])
{
    struct site_key key = {
        .file = TEXT("src/a.cpp"), .name = TEXT("f"), .module = TEXT("build-id"), .line = 1};
    uint32_t name_number = 0;
    if (strcmp(kind, "random") == 0) {
        snprintf(file, 32, "%lx.cpp", random());
        snprintf(name, 32, "%lx%x", random(), i);
        return (struct site_key){text_of(file),
                                 text_of(name),
                                 .module = key.module,
                                 (uint64_t)random(),
                                 (uint32_t)random() % 9999,
                                 (uint32_t)random() % 99};
    }
    if (strcmp(kind, "lines") == 0)
        key.line = i / 100, key.column = i % 100;
    else if (strcmp(kind, "names") == 0)
        key.line = i % 1000, name_number = i / 1000;
    else if (strcmp(kind, "addresses") == 0)
        key.offset = i;
    else
        key.line = i % 200, key.offset = i / 200 % 200, name_number = i / 40000;
    snprintf(name, 32, "f%u", name_number);
    key.name = text_of(name);
    return key;
}

/* Sorts by 16 bits at a time, from bit `from` up. */
static void sort_bits(uint64_t *ids, uint64_t *spare, size_t count, int from)
{
    for (int shift = from; shift < from + 32; shift += 16) {
        static uint32_t starts[65537];
        memset(starts, 0, sizeof starts);
        for (size_t i = 0; i < count; i++)
            starts[(ids[i] >> shift & 0xffff) + 1]++;
        for (size_t i = 1; i < COUNT_OF(starts); i++)
            starts[i] += starts[i - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[ids[i] >> shift & 0xffff]++] = ids[i];
        memcpy(ids, spare, count * sizeof *ids);
    }
}

static size_t count_pairs(const uint64_t *ids, size_t count, uint64_t mask)
{
    size_t pairs = 0;
    for (size_t i = 1, run = 0; i < count; i++)
        pairs += run = (ids[i] ^ ids[i - 1]) & mask ? 0 : run + 1;
    return pairs;
}

/* Prints how many pairs of IDs are equal in their low half, in their high half, and in all. */
static void spread(void)
{
    uint32_t count = (uint32_t)strtoul(arguments[3], NULL, 10);
    uint64_t *ids = calloc(2 * (size_t)count, sizeof *ids);
    EXPECT(ids);
    for (uint32_t i = 0; i < count; i++) {
        char name[32], file[32];
        struct site_key key = key_number(arguments[2], i, name, file);
        ids[i] = site_id(site_tuple_of(&key), 0);
    }
    sort_bits(ids, ids + count, count, 0);
    printf("%zu ", count_pairs(ids, count, UINT32_MAX));
    sort_bits(ids, ids + count, count, 32);
    printf("%zu %zu\n", count_pairs(ids, count, ~(uint64_t)UINT32_MAX), count_pairs(ids, count, UINT64_MAX));
    free(ids);
}

/* Each of many neighbours gets its first ID from the dispatcher, and is found by it. */
static void fill(void)
{
    uint32_t count = (uint32_t)strtoul(arguments[2], NULL, 10);
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < count; i++) {
            char name[32];
            snprintf(name, sizeof name, "f%u", i / 1000);
            struct xpti_payload payload = payload_at(name, "a.cpp", i % 1000);
            EXPECT(round || registered(payload) == first_id(payload));
            const struct xpti_payload *found = xptiQueryPayloadByUID(first_id(payload));
            EXPECT(found && found->line_no == i % 1000 && strcmp(found->name, name) == 0);
        }
}

int main(int argc, char **argv)
{
    arguments = argv;
    CASE(print);
    CASE(find);
    CASE(collide);
    CASE(spread);
    CASE(fill);
    return 2;
}
