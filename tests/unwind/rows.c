/* Compares every row of several system libraries with libdw's. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <link.h>

#include <fcntl.h>
#include <unistd.h>

#include "check.h"
#include "unwind/cfi.h"
#include "unwind/loaded.h"

static void compare_cfa(Dwarf_Frame *frame, const struct cfi_row *row, struct table *table)
{
    Dwarf_Op *ops;
    size_t count;
    CHECK(dwarf_frame_cfa(frame, &ops, &count) == 0 && count > 0);
    if (row->cfa_register == CFA_BY_EXPRESSION) {
        table->at = cfi_expression_at(row, row->cfa_expression);
        CHECK(table_uleb(table) > ops[count - 1].offset && table_byte(table) == ops[0].atom);
        return;
    }
    CHECK(count == 1 && ops[0].atom == DW_OP_bregx);
    CHECK(ops[0].number == row->cfa_register && (int64_t)ops[0].number2 == row->cfa_offset);
}

static void compare_column(Dwarf_Frame *frame, const struct cfi_row *row, struct table *table, int column)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    CHECK(dwarf_frame_register(frame, column, room, &ops, &count) == 0);
    int64_t operand = row->operand[column];
    bool is_value = count && ops[count - 1].atom == DW_OP_stack_value;
    switch (row->kind[column]) {
    case CFI_SAME: /* libdw fills in the ABI's defaults: undefined for some, and the CFA for sp */
        CHECK(count == 0 || (column == REGISTER_SP && count == 2 && is_value));
        CHECK(column != row->return_column || HAS_LINK_REGISTER);
        break;
    case CFI_UNDEFINED:
        CHECK(count == 0 && ops == room);
        break;
    case CFI_AT_OFFSET:
    case CFI_IS_OFFSET:
        CHECK(is_value == (row->kind[column] == CFI_IS_OFFSET) && count - is_value == 1u + (operand != 0));
        CHECK(ops[0].atom == DW_OP_call_frame_cfa && (!operand || (int64_t)ops[1].number == operand));
        break;
    case CFI_IN_REGISTER:
        CHECK(count == 1 && ops[0].atom == DW_OP_regx && (int64_t)ops[0].number == operand);
        break;
    default:
        CHECK(count > 0 && ops != room && is_value == (row->kind[column] == CFI_IS_EXPRESSION));
        table->at = cfi_expression_at(row, row->operand[column]);
        CHECK(table_uleb(table) > 0 && table_byte(table) == ops[ops[0].atom == DW_OP_call_frame_cfa].atom);
    }
}

static void compare_row(Dwarf_Frame *frame, const struct unwind_module *module, uintptr_t address, bool held)
{
    struct table table;
    struct cfi_function function;
    struct cfi_row row;
    table_open(&table, module, held);
    bool found = cfi_find(&table, address, &function), is_signal;
    CHECK(found == (frame != nullptr));
    if (!found)
        return;
    CHECK(cfi_row(&table, &function, address, &row));
    CHECK(dwarf_frame_info(frame, nullptr, nullptr, &is_signal) == row.return_column &&
          is_signal == row.is_signal);
    compare_cfa(frame, &row, &table);
    for (int column = 0; column < REGISTER_COUNT; column++)
        compare_column(frame, &row, &table, column);
}

static size_t compare_library(const char *name)
{
    void *handle = dlopen(name, RTLD_NOW);
    struct link_map *map;
    struct unwind_module module;
    if (!handle) {
        printf("%s: not installed\n", name);
        return 0;
    }
    CHECK(dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && loaded_describe((uintptr_t)map->l_ld, 0, &module));
    int descriptor = open(map->l_name, O_RDONLY);
    Dwarf_CFI *cfi;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
    CHECK(elf && (cfi = dwarf_getcfi_elf(elf)));

    size_t rows = 0;
    for (uintptr_t address = module.code.start; range_holds(module.code, address, 1);) {
        Dwarf_Frame *frame;
        Dwarf_Addr end;
        if (dwarf_cfi_addrframe(cfi, address - map->l_addr, &frame) != 0) {
            compare_row(nullptr, &module, address++, true);
            continue;
        }
        dwarf_frame_info(frame, nullptr, &end, nullptr);
        /* Both ends of the row, and now and then through the kernel's copies. */
        compare_row(frame, &module, address, ++rows % 16 != 0);
        address = MAX(address + 1, end + map->l_addr);
        compare_row(frame, &module, address - 1, true);
        free(frame);
    }
    printf("%s: %zu rows agree\n", name, rows);
    CHECK(rows > 100);
    dwarf_cfi_end(cfi);
    elf_end(elf);
    close(descriptor);
    return rows;
}

int main(void)
{
    need_unwinder();
    elf_version(EV_CURRENT);
    const char *names[] = {"libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1", "libcrypto.so.3"};
    size_t rows = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        rows += compare_library(names[i]);
    CHECK(rows > 0);
}
