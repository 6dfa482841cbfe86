/* Applies a row of any kind. Cached rules are the quick way for the common kinds. */
#include "unwind/cfi.h"

bool cfi_register(const struct cfi_machine *machine, uint64_t number, uintptr_t *value)
{
    const struct frame *frame = machine->frame;
    const struct registers *registers = machine->registers;
    if (number == REGISTER_SP)
        *value = frame->sp;
    else if (number == REGISTER_FP)
        *value = frame->fp;
    else if (number == REGISTER_RETURN && !HAS_LINK_REGISTER)
        *value = frame->address + !frame->exact;
    else if (registers && number < REGISTER_COUNT && (registers->known >> number & 1))
        *value = registers->value[number];
    else
        return false;
    return true;
}

static bool find_cfa(const struct cfi_machine *machine, const struct cfi_row *row, uintptr_t *cfa)
{
    if (row->cfa_register == CFA_BY_EXPRESSION)
        return cfi_evaluate(machine, cfi_expression_at(row, row->cfa_expression), nullptr, cfa);
    if (!cfi_register(machine, row->cfa_register, cfa))
        return false;
    *cfa += (uintptr_t)(intptr_t)row->cfa_offset;
    return true;
}

static bool recover(const struct cfi_machine *machine, const struct cfi_row *row, uintptr_t cfa,
                    unsigned column, uintptr_t *value)
{
    int32_t operand = row->operand[column];
    switch (row->kind[column]) {
    case CFI_SAME:
        return cfi_register(machine, column, value);
    case CFI_IN_REGISTER:
        return cfi_register(machine, (uint32_t)operand, value);
    case CFI_AT_OFFSET:
        return peek_word(machine->stack, cfa + (uintptr_t)(intptr_t)operand, value);
    case CFI_IS_OFFSET:
        *value = cfa + (uintptr_t)(intptr_t)operand;
        return true;
    case CFI_AT_EXPRESSION:
        return cfi_evaluate(machine, cfi_expression_at(row, operand), &cfa, value) &&
               peek_word(machine->stack, *value, value);
    case CFI_IS_EXPRESSION:
        return cfi_evaluate(machine, cfi_expression_at(row, operand), &cfa, value);
    default:
        return false;
    }
}

static NOINLINE void recover_all(const struct cfi_machine *machine, const struct cfi_row *row, uintptr_t cfa)
{
    struct registers caller = {.known = 0};
    for (unsigned column = 0; column < REGISTER_COUNT; column++)
        caller.known |= (uint32_t)recover(machine, row, cfa, column, &caller.value[column]) << column;
    *machine->registers = caller;
}

bool cfi_step(const struct cfi_machine *machine, const struct cfi_row *row)
{
    struct frame *frame = machine->frame;
    uintptr_t cfa, pc, sp, fp;
    /* A call overwrites the link register, so only an interrupted frame can have left it alone. */
    if (row->kind[row->return_column] == CFI_SAME && !(HAS_LINK_REGISTER && frame->exact))
        return false;
    if (!find_cfa(machine, row, &cfa) || !recover(machine, row, cfa, row->return_column, &pc))
        return false;
    if (row->kind[REGISTER_SP] == CFI_SAME || !recover(machine, row, cfa, REGISTER_SP, &sp))
        sp = cfa;
    if (!recover(machine, row, cfa, REGISTER_FP, &fp)) {
        if (!machine->registers)
            return false;
        fp = 0;
    }
    /* An interrupted frame may use no stack yet, and the code under a handler may use another stack. */
    if (row->is_signal ? !machine->registers : sp < frame->sp || (sp == frame->sp && !frame->exact))
        return false;
    if (machine->registers)
        recover_all(machine, row, cfa);
    *frame = (struct frame){arch_strip(pc) - !row->is_signal, sp, fp, row->is_signal};
    return true;
}
