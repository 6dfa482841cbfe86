/* Reduces a row to a rule that fits the cache, and recognises the stubs that tables describe badly. */
#include "unwind/loaded.h"
#include "unwind/walk.h"

/* The loader's start-up code, which runs constructors and has no table, is shorter than this. */
enum { LOADER_START_SIZE = 128 };

static uintptr_t coroutine_exit;

/* libc does not export the stub's name, but plants its address in every new context. */
static __attribute__((constructor(101))) void find_coroutine_exit(void)
{
    uintptr_t stack[32];
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, find_coroutine_exit, 0);
    STORE(coroutine_exit, arch_context_exit(&context), RELAXED);
}

bool code_read(const struct walk *walk, const struct unwind_module *module, uintptr_t address, uint8_t *code,
               size_t size)
{
    if (!module || !loaded_is_held(module, walk->running) || !range_holds(module->code, address, size))
        return peek_copy(code, address, size);
    for (size_t i = 0; i < size; i++)
        code[i] = raw_byte(address + i);
    return true;
}

static NOINLINE bool sigreturn_is_at(const struct walk *walk, const struct unwind_module *module,
                                     uintptr_t pc)
{
    uint8_t code[sizeof SIGRETURN_CODE - 1] = {};
    return code_read(walk, module, pc, code, sizeof code) && memcmp(code, SIGRETURN_CODE, sizeof code) == 0;
}

static bool is_sigreturn(const struct walk *walk, const struct unwind_module *module,
                         const struct frame *frame)
{
    return sigreturn_is_at(walk, module, frame->address + !frame->exact) ||
           (frame->exact && sigreturn_is_at(walk, module, frame->address - SIGRETURN_FIRST_LENGTH));
}

static bool in_words(int64_t bytes, int16_t *words)
{
    *words = (int16_t)(bytes / WORD);
    return (int64_t)*words * WORD == bytes;
}

/* Matches "DW_OP_breg fp, offset", followed by DW_OP_deref if `loads`. */
static bool is_fp_expression(struct table *table, uintptr_t at, bool loads, int16_t *words)
{
    enum { BREG0 = 0x70, DEREF = 0x06 };
    table->at = at;
    uintptr_t size = table_uleb(table), start = table->at;
    return table_byte(table) == BREG0 + REGISTER_FP && in_words(table_sleb(table), words) &&
           (!loads || table_byte(table) == DEREF) && table->at == start + size && !table->failed;
}

static enum rule_kind reduce_realigned(struct table *table, const struct cfi_row *row,
                                       struct unwind_rule *rule)
{
    bool matches =
        row->kind[REGISTER_FP] == CFI_AT_EXPRESSION && row->kind[row->return_column] == CFI_AT_OFFSET &&
        in_words(row->operand[row->return_column], &rule->return_address) &&
        is_fp_expression(table, cfi_expression_at(row, row->cfa_expression), true, &rule->cfa) &&
        is_fp_expression(table, cfi_expression_at(row, row->operand[REGISTER_FP]), false, &rule->fp);
    return matches ? RULE_REALIGNED : RULE_GENERAL;
}

static enum rule_kind reduce(struct table *table, const struct cfi_row *row, struct unwind_rule *rule)
{
    uint8_t return_kind = row->kind[row->return_column], fp_kind = row->kind[REGISTER_FP];
    if (return_kind == CFI_UNDEFINED)
        return RULE_OUTERMOST;
    if (row->is_signal || row->kind[REGISTER_SP] != CFI_SAME)
        return RULE_GENERAL;
    if (row->cfa_register == CFA_BY_EXPRESSION)
        return reduce_realigned(table, row, rule);

    bool from_fp = row->cfa_register == REGISTER_FP;
    int64_t cfa = row->cfa_offset;
    if ((!from_fp && row->cfa_register != REGISTER_SP) || !in_words(cfa, &rule->cfa))
        return RULE_GENERAL;
    if (HAS_LINK_REGISTER && row->return_column == REGISTER_RETURN && return_kind == CFI_SAME)
        return fp_kind == CFI_SAME && !from_fp && cfa >= 0 ? RULE_LEAF : RULE_GENERAL;
    if (return_kind != CFI_AT_OFFSET ||
        !in_words(cfa + row->operand[row->return_column], &rule->return_address))
        return RULE_GENERAL;
    /* Lets the fast loop read the slot whether or not it wants the value. */
    rule->fp = rule->return_address;
    if (fp_kind != CFI_SAME &&
        (fp_kind != CFI_AT_OFFSET || !in_words(cfa + row->operand[REGISTER_FP], &rule->fp)))
        return RULE_GENERAL;
    return (from_fp ? RULE_FROM_FP : 0) | (fp_kind == CFI_SAME ? 0 : RULE_SAVES_FP);
}

static enum rule_kind read_rule(struct walk *walk, const struct unwind_module *module,
                                const struct frame *frame, struct unwind_rule *rule)
{
    table_open(&walk->table, module, loaded_is_held(module, walk->running));
    bool found = cfi_find(&walk->table, frame->address, &walk->function);
    /* Where the aarch64 vDSO describes the stub at all, it leaves out the interrupted frame. */
    if ((!found || walk->function.is_signal) && is_sigreturn(walk, module, frame))
        return RULE_SIGNAL;
    if (!found && module->entry && frame->address - module->entry < LOADER_START_SIZE)
        return RULE_OUTERMOST;
    if (!found || !cfi_row(&walk->table, &walk->function, frame->address, &walk->row))
        return RULE_NO_TABLE;
    return reduce(&walk->table, &walk->row, rule);
}

struct unwind_rule rule_make(struct walk *walk, const struct unwind_module *module, const struct frame *frame)
{
    struct unwind_rule rule = {.kind = RULE_NO_MODULE};
    if (module && frame->address + !frame->exact == LOAD(coroutine_exit, RELAXED))
        rule.kind = RULE_COROUTINE;
    else if (module)
        rule.kind = (uint8_t)read_rule(walk, module, frame, &rule);
    else if (SIGRETURN_IS_PLANTED && is_sigreturn(walk, nullptr, frame))
        rule.kind = RULE_SIGNAL;
    return rule;
}

bool rule_step(struct walk *walk, struct unwind_rule rule, struct frame *frame)
{
    bool realigned = rule.kind == RULE_REALIGNED;
    uintptr_t base = realigned || (rule.kind & RULE_FROM_FP) ? frame->fp : frame->sp;
    uintptr_t cfa = words_from(base, rule.cfa), fp = frame->fp, pc;
    if (realigned && !peek_word(&walk->stack, cfa, &cfa))
        return false;
    if (cfa <= frame->sp)
        return false;
    if ((realigned || (rule.kind & RULE_SAVES_FP)) &&
        !peek_word(&walk->stack, words_from(base, rule.fp), &fp))
        return false;
    if (!peek_word(&walk->stack, words_from(realigned ? cfa : base, rule.return_address), &pc))
        return false;
    *frame = (struct frame){arch_strip(pc) - 1, cfa, fp, false};
    return true;
}
