/* The walk.
 *
 * Nearly every frame has a plain rule in the thread's cache, and run_cached() passes it with one lookup and
 * two loads. Anything else takes one step(): a cache miss, a page of an unknown stack, a row with
 * expressions or other registers, a signal frame, or a guess where there is no table. */
#include "unwind/loaded.h"
#include "unwind/walk.h"

constexpr uint32_t ALL_REGISTERS = (uint32_t)(((uint64_t)1 << REGISTER_COUNT) - 1);

/* Returns how many frames it wrote, and leaves `frame` at the last of them. */
static NOINLINE size_t run_cached(const struct walk *walk, struct frame *frame, uintptr_t *frames,
                                  size_t room)
{
    struct unwind_cache *cache = walk->cache;
    if (!cache || walk->stack.window.size < WORD)
        return 0;
    /* sp and fp are shifted along with the window, which keeps the addition off the path between frames. */
    uintptr_t shift = walk->stack.shift, low = walk->stack.window.start + shift;
    uintptr_t last = walk->stack.window.size - WORD;
    uintptr_t address = frame->address, sp = frame->sp + shift, fp = frame->fp + shift;
    uint64_t checked = walk->checked;
    size_t count = 0;
    for (; count < room; count++) {
        /* Most frames are where they were last time. The processor bets on that, and goes on to the next
         * frame without waiting for this one's address. */
        struct unwind_rule *rule = &cache->recent[sp / sizeof *rule % UNWIND_RECENT];
        if (unlikely(rule->address != address)) {
            const struct unwind_rule *found = cache_find(cache, address);
            if (!found || found->kind > RULE_LAST_PLAIN)
                break;
            *rule = *found;
        }
        if (unlikely(!(checked >> rule->module & 1)))
            break;
        uintptr_t base = sp;
        if (rule->kind & RULE_FROM_FP) {
            base = fp;
            __asm__ volatile(""); /* a conditional move would make every frame wait for the last one's fp */
        }
        uintptr_t cfa = words_from(base, rule->cfa);
        uintptr_t return_at = words_from(base, rule->return_address), fp_at = words_from(base, rule->fp);
        if (unlikely(return_at - low > last || fp_at - low > last || cfa <= sp))
            break;
        uintptr_t saved_fp = raw_word(fp_at) + shift;
        fp = rule->kind & RULE_SAVES_FP ? saved_fp : fp;
        sp = cfa;
        frames[count] = address = arch_strip(raw_word(return_at)) - 1;
    }
    if (count)
        *frame = (struct frame){address, sp - shift, fp - shift, false};
    return count;
}

/* Says that the walk's registers are those of `frame`. */
static void track(struct walk *walk, const struct frame *frame, uint32_t known)
{
    walk->behind = 0;
    walk->tracked = *frame;
    walk->registers.known = known;
}

static void start_at(struct walk *walk, struct frame *frame, uintptr_t pc, bool exact, uint32_t known)
{
    *frame =
        (struct frame){pc, walk->registers.value[REGISTER_SP], walk->registers.value[REGISTER_FP], exact};
    track(walk, frame, known);
}

static NOINLINE bool step_by_table(struct walk *walk, struct frame *frame, struct registers *registers)
{
    const struct unwind_module *module = cache_module(walk, frame->address);
    if (!module)
        return false;
    struct table *table = &walk->table;
    table_open(table, module, loaded_is_held(module, walk->running));
    return cfi_find(table, frame->address, &walk->function) &&
           cfi_row(table, &walk->function, frame->address, &walk->row) &&
           cfi_step(&(struct cfi_machine){table, &walk->stack, frame, registers}, &walk->row);
}

static bool step_general(struct walk *walk, struct frame *frame)
{
    if (walk->behind && step_by_table(walk, frame, nullptr)) {
        walk->behind++;
        return true;
    }
    for (size_t steps = walk->behind + 1; steps > 0; steps--)
        if (!step_by_table(walk, &walk->tracked, &walk->registers))
            return false;
    walk->behind = 0;
    *frame = walk->tracked;
    return true;
}

static bool step_out_of_handler(struct walk *walk, struct frame *frame)
{
    uintptr_t context = frame->sp + SIGRETURN_CONTEXT, pc;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (!peek_word(&walk->stack, context + arch_slot(number), &walk->registers.value[number]))
            return false;
    if (!peek_word(&walk->stack, context + arch_slot(REGISTER_COUNT), &pc))
        return false;
    start_at(walk, frame, pc, true, ALL_REGISTERS);
    return true;
}

static bool step(struct walk *walk, struct unwind_rule rule, struct frame *frame)
{
    switch (rule.kind) {
    case RULE_GENERAL:
        return step_general(walk, frame);
    case RULE_SIGNAL:
        return step_out_of_handler(walk, frame);
    case RULE_NO_TABLE:
    case RULE_NO_MODULE:
        walk->guessed = true;
        if (!guess_step(walk, frame))
            return false;
        track(walk, frame, 0);
        return true;
    case RULE_LEAF:
        if (!frame->exact)
            return false;
        *frame = (struct frame){arch_strip(walk->registers.value[REGISTER_RETURN]) - 1,
                                words_from(frame->sp, rule.cfa), frame->fp, false};
        walk->behind++;
        return true;
    default:
        walk->behind++;
        return rule_step(walk, rule, frame);
    }
}

/* Appends the callers of `frame`, which is frames[count - 1] unless `count` is 0. Returns the new count. */
static size_t add_callers(struct walk *walk, struct frame *frame, uintptr_t *frames, size_t count,
                          size_t limit, bool *whole)
{
    for (;;) {
        size_t added = run_cached(walk, frame, frames + count, limit - count);
        count += added;
        walk->behind += added;

        struct unwind_rule rule = cache_rule(walk, frame);
        if ((rule.kind == RULE_SIGNAL || rule.kind == RULE_COROUTINE) && count)
            frames[count - 1] += !frame->exact;
        if (rule.kind == RULE_OUTERMOST || rule.kind == RULE_COROUTINE) {
            *whole = true;
            return count;
        }
        /* A table that leads out of every module has found either JIT code or garbage. */
        if (rule.kind == RULE_NO_MODULE && walk->behind && !guess_follows_call(walk, frame->address + 1))
            return count - 1;
        if (count == limit || !step(walk, rule, frame))
            return count;
        frames[count++] = frame->address;
    }
}

static void prepare(struct walk *walk, struct unwind_stack stack, uintptr_t running, uintptr_t own_sp)
{
    peek_open(&walk->stack, stack, own_sp);
    walk->running = running;
    walk->guessed = false;
}

/* Stale rules show as a walk that fails or has to guess. One that stopped at the limit shows nothing. */
static bool should_retry(struct walk *walk, bool failed)
{
    return (failed || walk->guessed) && cache_drop_if_stale(walk);
}

uintptr_t unwind_context_pc(const ucontext_t *context)
{
    return raw_word((uintptr_t)context + arch_slot(REGISTER_COUNT));
}

size_t unwind_context(struct unwind_cache *cache, struct unwind_stack stack, const ucontext_t *context,
                      uintptr_t *frames, size_t limit, bool *whole)
{
    *whole = false;
    if (limit == 0)
        return 0;
    struct frame frame;
    frames[0] = unwind_context_pc(context);
    struct walk *walk = cache_open(cache, __builtin_frame_address(0));
    if (!walk)
        return 1;
    prepare(walk, stack, frames[0], 0);
    size_t count;
    for (bool first = true;; first = *whole = false) {
#pragma GCC unroll 32
        for (unsigned number = 0; number < REGISTER_COUNT; number++)
            walk->registers.value[number] = raw_word((uintptr_t)context + arch_slot(number));
        start_at(walk, &frame, walk->running, true, ALL_REGISTERS);
        frames[0] = frame.address;
        count = add_callers(walk, &frame, frames, 1, limit, whole);
        if (!first || !should_retry(walk, !*whole && count < limit))
            break;
    }
    cache_close(walk);
    return count;
}

NOINLINE size_t unwind_here(struct unwind_cache *cache, struct unwind_stack stack, uintptr_t *frames,
                            size_t limit, bool *whole)
{
    *whole = false;
    if (limit == 0)
        return 0;
    struct frame frame;
    frames[0] = arch_strip((uintptr_t)__builtin_return_address(0)) - 1;
    struct walk *walk = cache_open(cache, __builtin_frame_address(0));
    if (!walk)
        return 1;
    prepare(walk, stack, frames[0], (uintptr_t)__builtin_frame_address(0));
    size_t count;
    for (bool first = true;; first = *whole = false) {
        start_at(walk, &frame, arch_capture(walk->registers.value), false, REGISTERS_CAPTURED);
        count = add_callers(walk, &frame, frames, 0, limit, whole);
        if (!first || !should_retry(walk, !*whole && count < limit))
            break;
    }
    cache_close(walk);
    return count;
}

uintptr_t unwind_function_start(uintptr_t pc)
{
    struct unwind_module module;
    struct table table;
    struct cfi_function function;
    if (!loaded_describe(pc, 0, &module))
        return pc;
    table_open(&table, &module, module.lasting);
    return cfi_find(&table, pc, &function) ? function.start : pc;
}
