/* Leaves code that has no table: JIT code, stubs and some assembly.
 *
 * Such a function either keeps a frame record (the caller's fp, then the return address) or has left its
 * return address in the link register or some way up the stack. Stacks are full of dead return addresses, so
 * a candidate must follow a call, and its own table must lead on to others that do. */
#include "unwind/loaded.h"
#include "unwind/walk.h"

enum {
    PUSHED_WORDS = 8, /* what saving every preserved register and aligning can take */
    SCANNED_WORDS = 1024,
    KEPT_WORDS = 32,
    PLACED_WORDS = 128,
    CONFIRMING_STEPS = 8,
};

constexpr size_t LARGEST_FUNCTION = 64 * KIB;
constexpr size_t LARGEST_FRAME = MIB;

static NOINLINE enum call call_before(struct walk *walk, uintptr_t return_address, uintptr_t *target)
{
    uint8_t code[CALL_BYTES] = {};
    const struct unwind_module *module = cache_module(walk, return_address - 1);
    if (!code_read(walk, module, return_address - CALL_BYTES, code, CALL_BYTES))
        return CALL_NONE;
    return arch_call_before(return_address, code, target);
}

bool guess_follows_call(struct walk *walk, uintptr_t return_address)
{
    uintptr_t target;
    return call_before(walk, return_address, &target) != CALL_NONE;
}

static bool is_caller(struct walk *walk, const struct frame *frame)
{
    if (guess_follows_call(walk, frame->address + 1))
        return true;
    uint8_t kind = cache_rule(walk, frame).kind;
    return kind == RULE_SIGNAL || kind == RULE_COROUTINE;
}

static bool tables_confirm(struct walk *walk, struct frame frame)
{
    for (unsigned step = 0; step < CONFIRMING_STEPS; step++) {
        struct unwind_rule rule = cache_rule(walk, &frame);
        if (rule.kind > RULE_LAST_PLAIN && rule.kind != RULE_REALIGNED)
            return step > 0 || (rule.kind != RULE_NO_TABLE && rule.kind != RULE_NO_MODULE);
        if (!rule_step(walk, rule, &frame) || !is_caller(walk, &frame))
            return false;
    }
    return true;
}

static bool could_be_record(uintptr_t fp, uintptr_t sp)
{
    return fp % WORD == 0 && fp - sp < LARGEST_FRAME;
}

static bool read_record(struct walk *walk, uintptr_t fp, uintptr_t sp, struct frame *caller)
{
    uintptr_t pc;
    if (!could_be_record(fp, sp) || !peek_word(&walk->stack, fp, &caller->fp) ||
        !peek_word(&walk->stack, fp + WORD, &pc))
        return false;
    *caller = (struct frame){arch_strip(pc) - 1, fp + 2 * WORD, caller->fp, false};
    /* Interpreters push return addresses that follow no call, so there a further link has to do. */
    bool linked = could_be_record(caller->fp, caller->sp) && !could_be_record(pc, sp) && pc >= LARGEST_FRAME;
    return (linked && !loaded_has(caller->address)) || is_caller(walk, caller);
}

/* Whether the call before `caller` may have entered the function of `frame`. A direct call of something else
 * could only have got here by a tail call. */
static bool calls(struct walk *walk, const struct frame *caller, const struct frame *frame, bool allow_tail)
{
    uintptr_t target = 0;
    enum call call = call_before(walk, caller->address + 1, &target);
    return call == CALL_INDIRECT ||
           (call == CALL_DIRECT && (allow_tail || frame->address - target < LARGEST_FUNCTION));
}

/* A kernel that computes in the frame pointer has pushed its caller's just below the return address. */
static NOINLINE uintptr_t pushed_fp(struct walk *walk, const struct frame *frame, uintptr_t slot)
{
    struct frame ignored;
    uintptr_t value;
    for (uintptr_t at = slot; at > frame->sp && slot - at < PUSHED_WORDS * WORD; at -= WORD)
        if (peek_word(&walk->stack, at - WORD, &value) && read_record(walk, value, slot, &ignored))
            return value;
    return frame->fp;
}

static bool scan(struct walk *walk, struct frame *frame, size_t words, bool has_record)
{
    uintptr_t value = 0;
    for (size_t i = 0; i < words; i++) {
        uintptr_t slot = frame->sp + i * WORD;
        bool at_edge = frame->exact && (i == 0 || (i == 1 && value == frame->fp));
        if (!peek_word(&walk->stack, slot, &value))
            return false;
        struct frame caller = {value - 1, slot + WORD, frame->fp, false};
        if ((!at_edge && !loaded_has(value)) || !calls(walk, &caller, frame, !has_record && i < PUSHED_WORDS))
            continue;
        if (!has_record)
            caller.fp = pushed_fp(walk, frame, slot);
        if (tables_confirm(walk, caller) || (at_edge && cache_rule(walk, &caller).kind >= RULE_NO_TABLE)) {
            *frame = caller;
            return true;
        }
    }
    return false;
}

/* A kernel may move sp to the start of a page, far down the stack or on the heap, as oneDNN's sgemm does. It
 * keeps the earlier sp in fp or among the first words there. Any other pointer of those into the thread's
 * stack is to a caller's variable, and so lies higher. */
static NOINLINE bool pass_buffer(struct walk *walk, struct frame *frame)
{
    const struct unwind_range home = walk->stack.home;
    const uintptr_t lowest = range_holds(home, frame->sp, WORD) ? frame->sp + KEPT_WORDS * WORD : home.start;
    uintptr_t earlier = UINTPTR_MAX, value = frame->fp;
    for (size_t i = 0; i <= KEPT_WORDS; i++) {
        if (value % WORD == 0 && value >= lowest && range_holds(home, value, WORD))
            earlier = MIN(earlier, value);
        if (!peek_word(&walk->stack, frame->sp + i * WORD, &value))
            return false;
    }
    struct frame before = {frame->address, earlier, frame->fp, false};
    if (earlier == UINTPTR_MAX || !scan(walk, &before, PUSHED_WORDS, false))
        return false;
    *frame = before;
    return true;
}

static bool find_return_address(struct walk *walk, struct frame *frame, bool has_record)
{
    /* With a record to fall back on, look only where a function without one would have the address. */
    if (has_record)
        return scan(walk, frame, MIN(PUSHED_WORDS, (frame->fp - frame->sp) / WORD), true);
    /* What a buffer does not use of the stack still holds dead return addresses. */
    bool may_be_buffer = frame->sp % PEEK_PAGE == 0;
    return (may_be_buffer && (scan(walk, frame, PUSHED_WORDS, false) || pass_buffer(walk, frame))) ||
           scan(walk, frame, SCANNED_WORDS, false);
}

/* A record can lie anywhere in an aarch64 frame, so it gives only a lower bound for the caller's sp. If the
 * caller has a record too, its table says how far above sp that is. Otherwise try each aligned place. */
static void place_sp(struct walk *walk, struct frame *caller)
{
    struct unwind_rule rule = cache_rule(walk, caller);
    if (rule.kind > RULE_LAST_PLAIN || (rule.kind & RULE_FROM_FP))
        return;
    struct frame placed = *caller;
    placed.sp = words_from(caller->fp, -rule.fp);
    bool found = rule.kind == RULE_SAVES_FP && rule.return_address == rule.fp + 1 &&
                 could_be_record(placed.sp, caller->sp) && tables_confirm(walk, placed);
    for (intptr_t words = 0; !found && words < PLACED_WORDS; words += 2) {
        placed.sp = words_from(caller->sp, words);
        found = tables_confirm(walk, placed);
    }
    if (found)
        *caller = placed;
}

/* Once the function has saved the link register or made a call, the register tells nothing new. */
static bool follow_link(struct walk *walk, struct frame *frame, const struct frame *record)
{
    struct frame caller = {arch_strip(walk->registers.value[REGISTER_RETURN]) - 1, frame->sp, frame->fp,
                           false};
    if (!frame->exact || (record && record->address == caller.address) || !calls(walk, &caller, frame, true))
        return false;
    bool in_itself = caller.address - frame->address + LARGEST_FUNCTION < 2 * LARGEST_FUNCTION &&
                     cache_rule(walk, &caller).kind >= RULE_NO_TABLE;
    if (record && in_itself)
        return false;
    place_sp(walk, &caller);
    *frame = caller;
    return true;
}

bool guess_step(struct walk *walk, struct frame *frame)
{
    struct frame record;
    bool has_record = read_record(walk, frame->fp, frame->sp, &record);
    if (HAS_LINK_REGISTER ? follow_link(walk, frame, has_record ? &record : nullptr)
                          : find_return_address(walk, frame, has_record))
        return true;
    if (!has_record)
        return false;
    if (HAS_LINK_REGISTER)
        place_sp(walk, &record);
    *frame = record;
    return true;
}
