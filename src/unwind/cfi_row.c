/* The interpreter of call frame instructions.
 *
 * A signal stack has no room for remembered rows. Instead the interpreter skims from a remember_state to its
 * restore_state without applying anything, and goes back only if the address lies between the two. */
#include "unwind/cfi.h"

/* DW_CFA_*. The last three carry an operand in their low six bits. */
enum {
    NOP = 0x00,
    SET_LOC,
    ADVANCE_LOC1,
    ADVANCE_LOC2,
    ADVANCE_LOC4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    NEGATE_RA_STATE_WITH_PC = 0x2c,
    NEGATE_RA_STATE,
    GNU_ARGS_SIZE,
    GNU_NEGATIVE_OFFSET_EXTENDED,
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

/* Bounds the time that a damaged table can take. */
enum { INSTRUCTION_LIMIT = 1 << 18 };

struct interpreter {
    struct table *table;
    const struct cfi_function *function;
    struct cfi_row *row;
    const struct cfi_row *initial; /* NULL while the CIE's instructions run */
    uintptr_t location;
    unsigned skimming; /* how many remember_state are open */
};

static int32_t narrow(struct interpreter *in, uint64_t value)
{
    in->table->failed |= (int64_t)value != (int32_t)value;
    return (int32_t)value;
}

static uint64_t factored(struct interpreter *in, bool is_signed)
{
    uint64_t value = is_signed ? (uint64_t)table_sleb(in->table) : table_uleb(in->table);
    return value * (uint64_t)(int64_t)in->function->data_unit;
}

static uint64_t skip_expression(struct interpreter *in)
{
    uint64_t distance = in->table->at - in->row->origin, size = table_uleb(in->table);
    in->table->at += size;
    return distance;
}

/* Vector and system registers have rules too, which no walk needs. */
static void set(struct interpreter *in, uint64_t column, enum cfi_kind kind, uint64_t operand)
{
    if (in->skimming || column >= REGISTER_COUNT)
        return;
    in->row->kind[column] = (uint8_t)kind;
    in->row->operand[column] = narrow(in, operand);
}

static void restore(struct interpreter *in, uint64_t column)
{
    if (in->initial && column < REGISTER_COUNT)
        set(in, column, in->initial->kind[column], (uint64_t)(int64_t)in->initial->operand[column]);
}

static void set_cfa_register(struct interpreter *in, uint64_t number)
{
    if (!in->skimming)
        in->row->cfa_register = number < REGISTER_COUNT ? (uint8_t)number : CFA_UNDEFINED;
}

static void set_cfa_offset(struct interpreter *in, uint64_t offset)
{
    if (!in->skimming)
        in->row->cfa_offset = narrow(in, offset);
}

static void set_cfa_expression(struct interpreter *in, uint64_t distance)
{
    if (in->skimming)
        return;
    in->row->cfa_register = CFA_BY_EXPRESSION;
    in->row->cfa_expression = narrow(in, distance);
}

/* The instructions whose first operand is a register. */
static bool run_on_column(struct interpreter *in, uint8_t code, uint64_t column)
{
    switch (code) {
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        set(in, column, CFI_AT_OFFSET, factored(in, code == OFFSET_EXTENDED_SF));
        return true;
    case GNU_NEGATIVE_OFFSET_EXTENDED:
        set(in, column, CFI_AT_OFFSET, -factored(in, false));
        return true;
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        set(in, column, CFI_IS_OFFSET, factored(in, code == VAL_OFFSET_SF));
        return true;
    case RESTORE_EXTENDED:
        restore(in, column);
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        set(in, column, code == UNDEFINED ? CFI_UNDEFINED : CFI_SAME, 0);
        return true;
    case REGISTER:
        set(in, column, CFI_IN_REGISTER, table_uleb(in->table));
        return true;
    case EXPRESSION:
    case VAL_EXPRESSION:
        set(in, column, code == EXPRESSION ? CFI_AT_EXPRESSION : CFI_IS_EXPRESSION, skip_expression(in));
        return true;
    case DEF_CFA:
    case DEF_CFA_SF:
        set_cfa_register(in, column);
        set_cfa_offset(in, code == DEF_CFA ? table_uleb(in->table) : factored(in, true));
        return true;
    case DEF_CFA_REGISTER:
        set_cfa_register(in, column);
        return true;
    default:
        return false;
    }
}

static bool run_one(struct interpreter *in, uint8_t code)
{
    uint64_t packed = code & 0x3fu;
    switch (code >= ADVANCE_LOC ? code & 0xc0 : code) {
    case ADVANCE_LOC:
        in->location += packed * in->function->code_unit;
        return true;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        /* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): by 2 at most */
        in->location += table_unsigned(in->table, 1u << (code - ADVANCE_LOC1)) * in->function->code_unit;
        return true;
    case SET_LOC:
        in->location = table_pointer(in->table, in->function->encoding);
        return true;
    case OFFSET:
        set(in, packed, CFI_AT_OFFSET, factored(in, false));
        return true;
    case RESTORE:
        restore(in, packed);
        return true;
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
        set_cfa_offset(in, code == DEF_CFA_OFFSET ? table_uleb(in->table) : factored(in, true));
        return true;
    case DEF_CFA_EXPRESSION:
        set_cfa_expression(in, skip_expression(in));
        return true;
    case REMEMBER_STATE:
        in->skimming++;
        return true;
    case RESTORE_STATE:
        return in->skimming && in->skimming--;
    case GNU_ARGS_SIZE:
        table_uleb(in->table);
        return true;
    case NOP:
    case NEGATE_RA_STATE: /* every return address is stripped, signed or not */
    case NEGATE_RA_STATE_WITH_PC:
        return true;
    default:
        return run_on_column(in, code, table_uleb(in->table));
    }
}

static bool run(struct interpreter *in, struct unwind_range code, uintptr_t address)
{
    struct table *table = in->table;
    uintptr_t resume_at = 0, resume_location = 0;
    table->at = code.start;
    for (unsigned count = 0; count < INSTRUCTION_LIMIT && !table->failed; count++) {
        if (table->at - code.start >= code.size || in->location > address) {
            if (!in->skimming)
                return true;
            in->skimming = 0;
            table->at = resume_at;
            in->location = resume_location;
            continue;
        }
        uint8_t instruction = table_byte(table);
        if (instruction == REMEMBER_STATE && !in->skimming) {
            resume_at = table->at;
            resume_location = in->location;
        }
        if (!run_one(in, instruction))
            return false;
    }
    return false;
}

bool cfi_row(struct table *table, const struct cfi_function *function, uintptr_t address, struct cfi_row *row)
{
    *row = (struct cfi_row){.origin = function->own.start,
                            .cfa_register = CFA_UNDEFINED,
                            .return_column = function->return_column,
                            .is_signal = function->is_signal};
    struct interpreter in = {.table = table, .function = function, .row = row, .location = function->start};
    if (!run(&in, function->common, address))
        return false;
    struct cfi_row initial = *row;
    in.initial = &initial;
    return run(&in, function->own, address);
}
