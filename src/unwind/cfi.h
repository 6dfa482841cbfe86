/* DWARF call frame information: finding the row for an address, and applying it. */
#pragma once

#include "unwind/table.h"

struct frame {
    uintptr_t address; /* as the walk reports it */
    uintptr_t sp, fp;
    bool exact; /* it was interrupted, so `address` is its pc and not one before a return address */
};

struct registers {
    uintptr_t value[REGISTER_COUNT];
    uint32_t known; /* a bit for each */
};

/* A function's FDE, with what its CIE adds. */
struct cfi_function {
    uintptr_t start;
    struct unwind_range common, own; /* instructions */
    uint32_t code_unit;
    int32_t data_unit;
    uint8_t encoding, return_column;
    bool is_signal;
};

enum cfi_kind {
    CFI_SAME,
    CFI_UNDEFINED,
    CFI_AT_OFFSET, /* from the CFA */
    CFI_IS_OFFSET,
    CFI_IN_REGISTER,
    CFI_AT_EXPRESSION, /* the operand is its distance from the row's `origin` */
    CFI_IS_EXPRESSION,
};

enum { CFA_BY_EXPRESSION = 0xfe, CFA_UNDEFINED = 0xff };

struct cfi_row {
    uintptr_t origin;
    int32_t cfa_offset, cfa_expression;
    int32_t operand[REGISTER_COUNT];
    uint8_t kind[REGISTER_COUNT];
    uint8_t cfa_register, return_column;
    bool is_signal;
};

static inline uintptr_t cfi_expression_at(const struct cfi_row *row, int32_t operand)
{
    return row->origin + (uintptr_t)(intptr_t)operand;
}

/* `table` must be freshly opened. */
bool cfi_find(struct table *table, uintptr_t address, struct cfi_function *function);
bool cfi_row(struct table *table, const struct cfi_function *function, uintptr_t address,
             struct cfi_row *row);

/* What a row is applied to. Without `registers`, only the frame's own are known. */
struct cfi_machine {
    struct table *table;
    struct peek_stack *stack;
    struct frame *frame;
    struct registers *registers;
};

/* Moves the frame and its registers to the caller, or fails and changes neither. */
bool cfi_step(const struct cfi_machine *machine, const struct cfi_row *row);
bool cfi_register(const struct cfi_machine *machine, uint64_t number, uintptr_t *value);
/* Runs the length-prefixed expression at `at`, on a stack that holds `*cfa` or else nothing. */
bool cfi_evaluate(const struct cfi_machine *machine, uintptr_t at, const uintptr_t *cfa, uintptr_t *result);
