/* A module's bias is its base here, so offsets are the file's relative addresses. Its path is left empty
 * until it is needed. */
#include "os/windows/win32.h"

#include <psapi.h>

#include "os/file.h"
#include "os/module.h"

bool module_find(const void *address, struct module *module)
{
    void *base = nullptr;
    int error = errno;
    RtlPcToFileHeader((void *)address, &base);
    errno = error;
    *module = (struct module){"", (uintptr_t)base, base};
    return base;
}

/* GetModuleFileName would take the loader's lock. This gives a path from the root of all devices. */
void module_path(const struct module *module, char *path)
{
    static const wchar_t root[] = L"\\\\?\\GLOBALROOT";
    static wchar_t wide[PATH_MAX];
    const DWORD start = COUNT_OF(root) - 1;
    wcscpy(wide, root);
    DWORD length =
        GetMappedFileNameW(GetCurrentProcess(), (void *)module->bias, wide + start, PATH_MAX - start);
    wchar_t *whole = wide;
    if (wcsncmp(wide + start, L"\\??\\", 4) == 0) /* Wine's has a drive, and needs only another prefix */
        (whole += start)[1] = L'\\';
    path_from_wide(path, whole, length ? wcslen(whole) : 0);
}

/* The headers, which hold the time of linking, the sizes and a checksum. */
struct text module_build_id(const struct module *module)
{
    const IMAGE_DOS_HEADER *start = module->start;
    return (struct text){(const char *)start + start->e_lfanew, sizeof(IMAGE_NT_HEADERS)};
}

/* It is asked only about a fault of libomp on Linux. */
bool module_exports(const void *, const char *)
{
    return false;
}

struct image {
    int descriptor;
    IMAGE_NT_HEADERS headers;
    IMAGE_SECTION_HEADER sections[96]; /* the most that the format allows */
};

static bool read_at(const struct image *image, void *data, size_t size, uint64_t offset)
{
    size_t got;
    return file_read_at(image->descriptor, data, size, offset, &got) && got == size;
}

static bool read_headers(struct image *image)
{
    IMAGE_DOS_HEADER start;
    const IMAGE_FILE_HEADER *file = &image->headers.FileHeader;
    return read_at(image, &start, sizeof start, 0) &&
           read_at(image, &image->headers, sizeof image->headers, (DWORD)start.e_lfanew) &&
           file->NumberOfSections <= COUNT_OF(image->sections) &&
           read_at(image, image->sections, file->NumberOfSections * sizeof *image->sections,
                   (DWORD)start.e_lfanew + offsetof(IMAGE_NT_HEADERS, OptionalHeader) +
                       file->SizeOfOptionalHeader);
}

/* Where a relative address is in the file, or a place beyond it. */
static uint64_t place_of(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->headers.FileHeader.NumberOfSections; i++)
        if (address - image->sections[i].VirtualAddress < image->sections[i].SizeOfRawData)
            return image->sections[i].PointerToRawData + address - image->sections[i].VirtualAddress;
    return INT64_MAX / 2;
}

struct table {
    uint64_t place;
    size_t count, item_size;
};

typedef bool item_test(const struct image *image, const void *item, uint64_t wanted);

/* The index of the first item that passes, or SIZE_MAX. */
static size_t search(const struct image *image, struct table table, item_test *passes, uint64_t wanted)
{
    static alignas(8) char items[32 * KIB];
    for (size_t done = 0, count; done < table.count; done += count) {
        count = MIN(sizeof items / table.item_size, table.count - done);
        if (!read_at(image, items, count * table.item_size, table.place + done * table.item_size))
            break;
        for (size_t i = 0; i < count; i++)
            if (passes(image, items + i * table.item_size, wanted))
                return done + i;
    }
    return SIZE_MAX;
}

static bool is_function_at(const struct image *image, const void *item, uint64_t address)
{
    const IMAGE_SYMBOL *symbol = item;
    size_t section = (size_t)symbol->SectionNumber - 1;
    return ISFCN(symbol->Type) && section < image->headers.FileHeader.NumberOfSections &&
           (uint64_t)image->sections[section].VirtualAddress + symbol->Value == address;
}

static bool is_address(const struct image *, const void *item, uint64_t address)
{
    return *(const DWORD *)item == address;
}

static bool is_ordinal(const struct image *, const void *item, uint64_t ordinal)
{
    return *(const WORD *)item == ordinal;
}

/* Both set the place and the greatest length of the function's name. GNU linkers leave a table of symbols. */
static bool find_symbol(const struct image *image, uint64_t address, uint64_t *name, size_t *length)
{
    const IMAGE_FILE_HEADER *file = &image->headers.FileHeader;
    struct table symbols = {file->PointerToSymbolTable, file->NumberOfSymbols, IMAGE_SIZEOF_SYMBOL};
    size_t index = search(image, symbols, is_function_at, address);
    IMAGE_SYMBOL symbol;
    *name = symbols.place + index * symbols.item_size;
    if (index == SIZE_MAX || !read_at(image, &symbol, IMAGE_SIZEOF_SYMBOL, *name))
        return false;
    if (symbol.N.Name.Short)
        *length = MIN(*length, IMAGE_SIZEOF_SHORT_NAME);
    else
        *name = symbols.place + symbols.count * symbols.item_size + symbol.N.Name.Long;
    return true;
}

static bool find_export(const struct image *image, uint64_t address, uint64_t *name)
{
    const IMAGE_DATA_DIRECTORY *entry =
        &image->headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT];
    IMAGE_EXPORT_DIRECTORY exports;
    DWORD text;
    if (!entry->Size || !read_at(image, &exports, sizeof exports, place_of(image, entry->VirtualAddress)))
        return false;
    struct table functions = {place_of(image, exports.AddressOfFunctions), exports.NumberOfFunctions,
                              sizeof(DWORD)};
    struct table ordinals = {place_of(image, exports.AddressOfNameOrdinals), exports.NumberOfNames,
                             sizeof(WORD)};
    size_t index = search(image, ordinals, is_ordinal, search(image, functions, is_address, address));
    if (index == SIZE_MAX ||
        !read_at(image, &text, sizeof text, place_of(image, exports.AddressOfNames) + index * sizeof text))
        return false;
    *name = place_of(image, text);
    return true;
}

bool module_file_symbol(const char *path, uint64_t offset, char *name, size_t size)
{
    static struct image image;
    uint64_t place;
    size_t length = size - 1, got = 0;
    if ((image.descriptor = file_open_to_read(path)) < 0)
        return false;
    if (read_headers(&image) &&
        (find_symbol(&image, offset, &place, &length) || find_export(&image, offset, &place)))
        file_read_at(image.descriptor, name, length, place, &got);
    file_close(image.descriptor);
    name[got] = 0;
    return *name;
}
