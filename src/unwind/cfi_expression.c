/* DWARF expressions, with the operations that call frame information may use. */
#include "unwind/cfi.h"

/* DW_OP_* */
enum {
    ADDR = 0x03,
    DEREF = 0x06,
    CONST1U = 0x08,
    CONST8S = 0x0f,
    CONSTU,
    CONSTS,
    DUP,
    DROP,
    OVER,
    PICK,
    SWAP,
    ROT,
    ABS = 0x19,
    AND,
    DIV,
    MINUS,
    MOD,
    MUL,
    NEG,
    NOT,
    OR,
    PLUS,
    PLUS_UCONST,
    SHL,
    SHR,
    SHRA,
    XOR,
    BRA,
    EQ,
    GE,
    GT,
    LE,
    LT,
    NE,
    SKIP,
    LIT0,
    LIT31 = 0x4f,
    BREG0 = 0x70,
    BREG31 = 0x8f,
    BREGX = 0x92,
    DEREF_SIZE = 0x94,
    NOP = 0x96,
};

/* Expressions can loop. */
enum { DEPTH_LIMIT = 8, OPERATION_LIMIT = 256 };

struct operands {
    uintptr_t value[DEPTH_LIMIT];
    unsigned count;
    bool failed;
};

static void push(struct operands *stack, uintptr_t value)
{
    if (stack->count == DEPTH_LIMIT)
        stack->failed = true;
    else
        stack->value[stack->count++] = value;
}

static uintptr_t pick(struct operands *stack, unsigned depth)
{
    stack->failed |= depth >= stack->count;
    return stack->failed ? 0 : stack->value[stack->count - 1 - depth];
}

static uintptr_t pop(struct operands *stack)
{
    uintptr_t value = pick(stack, 0);
    stack->count -= !stack->failed;
    return value;
}

/* Moves the top down by `depth` places. */
static void sink(struct operands *stack, unsigned depth)
{
    uintptr_t top = pick(stack, 0);
    pick(stack, depth);
    for (unsigned i = 0; i <= depth && !stack->failed; i++)
        stack->value[stack->count - 1 - i] = i < depth ? pick(stack, i + 1) : top;
}

static uintptr_t combine(uint8_t code, uintptr_t a, uintptr_t b, bool *failed)
{
    switch (code) {
    case AND:
        return a & b;
    case OR:
        return a | b;
    case XOR:
        return a ^ b;
    case PLUS:
        return a + b;
    case MINUS:
        return a - b;
    case MUL:
        return a * b;
    case DIV:
        *failed |= b == 0;
        return b == 0 || b == UINTPTR_MAX ? -a : (uintptr_t)((intptr_t)a / (intptr_t)b);
    case MOD:
        *failed |= b == 0;
        return b ? a % b : 0;
    case SHL:
        return b < 64 ? a << b : 0;
    case SHR:
        return b < 64 ? a >> b : 0;
    case SHRA:
        return (uintptr_t)((intptr_t)a >> MIN(b, 63));
    case EQ:
        return a == b;
    case NE:
        return a != b;
    case GE:
        return (intptr_t)a >= (intptr_t)b;
    case GT:
        return (intptr_t)a > (intptr_t)b;
    case LE:
        return (intptr_t)a <= (intptr_t)b;
    case LT:
        return (intptr_t)a < (intptr_t)b;
    default:
        *failed = true;
        return 0;
    }
}

static uintptr_t load(const struct cfi_machine *machine, struct operands *stack, unsigned size)
{
    uintptr_t address = pop(stack), value = 0;
    stack->failed |= size == 0 || size > WORD || !peek_word(machine->stack, address, &value);
    return stack->failed ? 0 : value & (UINTPTR_MAX >> (64 - 8 * size));
}

/* The operations that leave one result. */
static uintptr_t compute(const struct cfi_machine *machine, struct operands *stack, uint8_t code)
{
    struct table *table = machine->table;
    uintptr_t value = 0;
    if (code >= LIT0 && code <= LIT31)
        return (uintptr_t)(code - LIT0);
    if (code >= CONST1U && code <= CONST8S) {
        unsigned size = 1u << (code - CONST1U) / 2;
        return code & 1 ? (uintptr_t)table_signed(table, size) : table_unsigned(table, size);
    }
    if ((code >= BREG0 && code <= BREG31) || code == BREGX) {
        uint64_t number = code == BREGX ? table_uleb(table) : (uint64_t)(code - BREG0);
        stack->failed |= !cfi_register(machine, number, &value);
        return value + (uintptr_t)table_sleb(table);
    }
    switch (code) {
    case ADDR:
        return table_unsigned(table, WORD);
    case CONSTU:
        return table_uleb(table);
    case CONSTS:
        return (uintptr_t)table_sleb(table);
    case DUP:
    case OVER:
        return pick(stack, code == OVER);
    case PICK:
        return pick(stack, table_byte(table));
    case DEREF:
    case DEREF_SIZE:
        return load(machine, stack, code == DEREF ? WORD : table_byte(table));
    case ABS:
        value = pop(stack);
        return (intptr_t)value < 0 ? -value : value;
    case NEG:
        return -pop(stack);
    case NOT:
        return ~pop(stack);
    case PLUS_UCONST:
        return pop(stack) + table_uleb(table);
    default:
        value = pop(stack);
        return combine(code, pop(stack), value, &stack->failed);
    }
}

bool cfi_evaluate(const struct cfi_machine *machine, uintptr_t at, const uintptr_t *cfa, uintptr_t *result)
{
    struct table *table = machine->table;
    struct operands stack = {.count = 0};
    if (cfa)
        push(&stack, *cfa);
    table->at = at;
    uintptr_t size = table_uleb(table), start = table->at;
    for (unsigned count = 0; table->at - start < size; count++) {
        if (count == OPERATION_LIMIT || stack.failed || table->failed)
            return false;
        uint8_t code = table_byte(table);
        if (code == SKIP || code == BRA) {
            uintptr_t distance = (uintptr_t)table_signed(table, 2);
            if (code == SKIP || pop(&stack))
                table->at += distance;
        } else if (code == SWAP || code == ROT) {
            sink(&stack, code == SWAP ? 1 : 2);
        } else if (code == DROP) {
            pop(&stack);
        } else if (code != NOP) {
            push(&stack, compute(machine, &stack, code));
        }
    }
    *result = pop(&stack);
    return !stack.failed && !table->failed && table->at == start + size;
}
