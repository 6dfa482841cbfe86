#include "os/module.h"

#include <dlfcn.h>
#include <elf.h>
#include <unistd.h>

#include "os/file.h"

struct text module_note(const struct module *module, const char *owner, uint32_t type)
{
    const Elf64_Ehdr *header = module->start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return TEXT("");
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++) {
        if (segment->p_type != PT_NOTE)
            continue;
        const char *at = (const char *)(module->bias + segment->p_vaddr), *end = at + segment->p_memsz;
        while (at + sizeof(Elf64_Nhdr) <= end) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
            uint64_t alignment = MAX(segment->p_align, 4);
            const char *content = at + round_up(sizeof *note + note->n_namesz, alignment);
            at = content + round_up(note->n_descsz, alignment);
            if (at <= end && note->n_type == type && note->n_namesz == 4 && memcmp(note + 1, owner, 4) == 0)
                return (struct text){content, note->n_descsz};
        }
    }
    return TEXT("");
}

struct text module_build_id(const struct module *module)
{
    return module_note(module, "GNU", NT_GNU_BUILD_ID);
}

static bool read_at(int descriptor, void *data, size_t size, uint64_t offset)
{
    return pread(descriptor, data, size, (off_t)offset) == (ssize_t)size;
}

/* The offset of the function's name in the table's strings, or 0. */
static uint32_t find_function(int descriptor, const Elf64_Shdr *table, uint64_t offset)
{
    static Elf64_Sym symbols[2048];
    for (size_t done = 0, size; done < table->sh_size; done += size) {
        size = MIN(sizeof symbols, table->sh_size - done);
        if (!read_at(descriptor, symbols, size, table->sh_offset + done))
            break;
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + size / sizeof *symbols; symbol++)
            if (symbol->st_value == offset && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
                return symbol->st_name;
    }
    return 0;
}

bool module_file_symbol(const char *path, uint64_t offset, char *name, size_t size)
{
    int descriptor = file_open_to_read(path);
    if (descriptor < 0)
        return false;
    Elf64_Ehdr file = {};
    Elf64_Shdr table, strings;
    ssize_t length = 0;
    read_at(descriptor, &file, sizeof file, 0);
    for (size_t i = 0; i < file.e_shnum && length <= 0; i++) {
        uint32_t place;
        if (read_at(descriptor, &table, sizeof table, file.e_shoff + i * sizeof table) &&
            (table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM) &&
            (place = find_function(descriptor, &table, offset)) &&
            read_at(descriptor, &strings, sizeof strings, file.e_shoff + table.sh_link * sizeof strings))
            length = pread(descriptor, name, size - 1, (off_t)(strings.sh_offset + place));
    }
    close(descriptor);
    name[MAX(length, 0)] = 0;
    return length > 0;
}

bool module_exports(const void *address, const char *symbol)
{
    struct module holder, exporter;
    if (!module_find(address, &holder))
        return false;
    void *handle = dlopen(*holder.path ? holder.path : nullptr, RTLD_LAZY | RTLD_NOLOAD);
    void *found = handle ? dlsym(handle, symbol) : nullptr;
    if (handle)
        dlclose(handle);
    dlerror(); /* the program must not find our failure there */
    return found && module_find(found, &exporter) && exporter.start == holder.start;
}
