#include "os/windows/win32.h"

#include "os/bus.h"
#include "os/pages.h"

static bool (*repair_address)(const void *address);

/* A view of a file must start at a multiple of this. */
size_t page_size(void)
{
    return 64 * KIB;
}

static void *zeros_at(void *place, size_t size)
{
    void *pages = VirtualAlloc(place, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (!pages)
        failed();
    return pages;
}

static DWORD type_of(const void *pages)
{
    MEMORY_BASIC_INFORMATION region;
    return VirtualQuery(pages, &region, sizeof region) && region.State == MEM_COMMIT ? region.Type : 0;
}

void *pages_get(size_t size)
{
    return zeros_at(nullptr, size);
}

/* There are no forks, here or in the next two. */
void *pages_get_unforked(size_t size)
{
    return pages_get(size);
}

void *pages_get_shared(size_t size)
{
    return pages_get(size);
}

bool pages_reserve(void *pages, size_t size)
{
    return zeros_at(pages, size);
}

void pages_put(void *pages, size_t)
{
    int error = errno;
    if (!UnmapViewOfFile(pages))
        VirtualFree(pages, 0, MEM_RELEASE);
    errno = error;
}

void pages_drop(void *pages, size_t size)
{
    if (type_of(pages) == MEM_PRIVATE)
        VirtualAlloc(pages, size, MEM_RESET, PAGE_READWRITE);
}

/* It takes two steps. A thread that faults between them comes here too, and whichever is first does it. */
bool pages_replace(void *pages, size_t size)
{
    if (type_of(pages) == MEM_MAPPED)
        UnmapViewOfFile(pages);
    return zeros_at(pages, size) || type_of(pages) == MEM_PRIVATE;
}

void *pages_map(int descriptor, uint64_t offset, size_t size, bool)
{
    HANDLE section = CreateFileMappingW(handle_of(descriptor), nullptr, PAGE_READWRITE, 0, 0, nullptr);
    void *pages = section ? MapViewOfFile(section, FILE_MAP_WRITE, (DWORD)(offset >> 32), (DWORD)offset, size)
                          : nullptr;
    DWORD error = GetLastError();
    if (section)
        CloseHandle(section);
    SetLastError(error);
    if (!pages)
        failed();
    return pages;
}

/* No call maps many pages at once. */
void pages_prefault(void *, size_t)
{
}

/* No other process can cut a mapped file short, but its disk or its server can go away. */
static LONG CALLBACK handle_fault(EXCEPTION_POINTERS *fault)
{
    const EXCEPTION_RECORD *record = fault->ExceptionRecord;
    int error = errno;
    bool repaired = (record->ExceptionCode == EXCEPTION_IN_PAGE_ERROR ||
                     record->ExceptionCode == EXCEPTION_ACCESS_VIOLATION) &&
                    record->NumberParameters >= 2 &&
                    repair_address((const void *)record->ExceptionInformation[1]);
    errno = error;
    return repaired ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

void bus_catch(bool (*repair)(const void *address))
{
    if (repair_address)
        return;
    repair_address = repair;
    AddVectoredExceptionHandler(TRUE, handle_fault);
}

bool bus_is_caught(void)
{
    return true;
}
