/* Each row stands in by one word of its key. The rows are sorted by that word, and each run of equal ones
 * then by the next word, until a run is short enough for the comparison function. */
#include "host/sort.h"

enum { SHORT_RUN = 8, RADIX_RUN = 64, WORD_LIMIT = 32, TEXT_STEP = 7, TEXTS = 2, AHEAD = 16 };

struct proxy {
    uint64_t word;
    uint32_t row;
} __attribute__((packed, aligned(4)));

struct sorting {
    char *rows;
    size_t size;
    struct sort_key (*key_of)(const void *);
    int (*compare)(const void *, const void *);
    struct proxy *spare;
};

static void *row_at(const struct sorting *sorting, size_t row)
{
    return sorting->rows + row * sorting->size;
}

static int compare_proxies(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    const struct proxy *a = left, *b = right;
    return sorting->compare(row_at(sorting, a->row), row_at(sorting, b->row));
}

static bool is_ordered(struct sorting *sorting, const struct proxy *run, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (compare_proxies(&run[i - 1], &run[i], sorting) > 0)
            return false;
    return true;
}

/* The next bytes, and in the lowest byte how many of them there are. */
static uint64_t text_word(const struct text *text, size_t offset)
{
    uint64_t word = 0, length = MIN(text->length - offset, TEXT_STEP);
    for (size_t i = 0; i < length; i++)
        word |= (uint64_t)(unsigned char)text->data[offset + i] << (56 - 8 * i);
    return word | length;
}

/* A row leads to its text by several pointers. Short loops let the processor follow those of many at once. */
static void take_text_words(const struct sorting *sorting, struct proxy *run, size_t count, unsigned text,
                            size_t offset)
{
    for (size_t first = 0; first < count; first += AHEAD) {
        const struct text *texts[AHEAD];
        size_t batch = MIN(count - first, AHEAD);
        for (size_t i = 0; i < batch; i++) {
            __builtin_prefetch(row_at(sorting, run[MIN(first + i + AHEAD, count - 1)].row));
            __builtin_prefetch(texts[i] = sorting->key_of(row_at(sorting, run[first + i].row)).texts[text]);
        }
        for (size_t i = 0; i < batch; i++)
            run[first + i].word = text_word(texts[i], offset);
    }
}

static void insertion_sort(struct proxy *run, size_t count)
{
    for (size_t i = 1, to; i < count; i++) {
        struct proxy moving = run[i];
        for (to = i; to && run[to - 1].word > moving.word; to--)
            run[to] = run[to - 1];
        run[to] = moving;
    }
}

static void radix_sort(struct proxy *run, size_t count, struct proxy *spare)
{
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= run[i].word ^ run[0].word;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(varying >> shift))
            continue;
        size_t starts[257] = {};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(run[i].word >> shift) + 1]++;
        for (size_t byte = 1; byte < COUNT_OF(starts); byte++)
            starts[byte] += starts[byte - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(uint8_t)(run[i].word >> shift)]++] = run[i];
        memcpy(run, spare, count * sizeof *run);
    }
}

/* The keys of the run are equal up to `offset` in that text, after `words` words; word 0 is the number. */
/* NOLINTNEXTLINE(misc-no-recursion): at most WORD_LIMIT deep */
static void sort_run(struct sorting *sorting, struct proxy *run, size_t count, unsigned words, unsigned text,
                     size_t offset)
{
    if (count < SHORT_RUN || text == TEXTS || words == WORD_LIMIT) {
        if (count < SHORT_RUN || !is_ordered(sorting, run, count))
            qsort_r(run, count, sizeof *run, compare_proxies, sorting);
        return;
    }
    for (size_t i = 0; !words && i < count; i++)
        run[i].word = sorting->key_of(row_at(sorting, run[i].row)).number;
    if (words)
        take_text_words(sorting, run, count, text, offset);
    if (count < RADIX_RUN)
        insertion_sort(run, count);
    else
        radix_sort(run, count, sorting->spare);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && run[end].word == run[first].word;)
            end++;
        bool goes_on = words && (uint8_t)run[first].word == TEXT_STEP;
        if (end - first > 1)
            sort_run(sorting, run + first, end - first, words + 1, text + (words && !goes_on),
                     goes_on ? offset + TEXT_STEP : 0);
    }
}

/* Moves the rows round each cycle of the order, so that they need no second array. A cycle is listed first,
 * in the room of the spare proxies, which tells what rows to fetch ahead. */
static void arrange(const struct sorting *sorting, const struct proxy *order, size_t count)
{
    uint32_t *from = (uint32_t *)(void *)sorting->spare, *cycle = from + count;
    void *held = memory_get(sorting->size);
    for (size_t i = 0; i < count; i++)
        from[i] = order[i].row;
    for (uint32_t first = 0; first < count; first++) {
        size_t length = 0;
        for (uint32_t to = first, next; (next = from[to]) != to; to = next)
            cycle[length++] = from[to] = to;
        if (!length)
            continue;
        memcpy(held, row_at(sorting, first), sorting->size);
        for (size_t i = 0; i < length; i++) {
            const char *later = row_at(sorting, cycle[MIN(i + AHEAD, length - 1)]);
            __builtin_prefetch(later);
            __builtin_prefetch(later + sorting->size - 1);
            memcpy(row_at(sorting, cycle[i]), i + 1 < length ? row_at(sorting, cycle[i + 1]) : held,
                   sorting->size);
        }
    }
    free(held);
}

void sort_by_keys(void *rows, size_t count, size_t size, struct sort_key (*key_of)(const void *row),
                  int (*compare)(const void *, const void *))
{
    if (count > UINT32_MAX) {
        qsort(rows, count, size, compare);
        return;
    }
    struct proxy *order = memory_resize(nullptr, 2 * count, sizeof *order);
    struct sorting sorting = {rows, size, key_of, compare, order + count};
    for (uint32_t row = 0; row < count; row++)
        order[row].row = row;
    sort_run(&sorting, order, count, 0, 0, 0);
    arrange(&sorting, order, count);
    free(order);
}
