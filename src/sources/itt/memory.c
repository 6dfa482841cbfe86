/* What a program tells us of its address space: blocks of its own allocators, and modules that it loads. */
#include "sources/itt/memory.h"

#include "sources/itt/itt.h"

void (*itt_heap_observer)(const void *released, const void *block, size_t size, const void *caller);

struct heap_function {
    int domain;
    uint32_t name;
};

static void copy_function(struct name *name, const void *function)
{
    *(struct heap_function *)name->handle = *(const struct heap_function *)function;
}

struct heap_function *itt_heap_function_create(const char *name, const char *domain)
{
    const struct itt_domain *in = own_domain(text_of(domain));
    struct heap_function function = {in ? in->id : DOMAIN_OFF, intern_string(name)};
    if (!name)
        ODD_CALL(INCORRECT_CALL);
    else
        LOG_FUNC_CALL_INFO("name=%s, domain=%s", name, domain ? domain : "");
    struct object_key key = {OBJECT_HEAP, .first = (uintptr_t)in, .second = function.name};
    return own_object(key, copy_function, &function, nullptr);
}

/* Inlined, so that the return address is the program's. */
static ALWAYS_INLINE void emit_heap(enum record_type type, const struct heap_function *function,
                                    const void *address, size_t size, const void *old)
{
    if (function->domain == DOMAIN_OFF)
        return;
    EMIT_HOT((uint8_t)type, .domain = (unsigned)function->domain, .name = function->name,
             .address = (uintptr_t)address, .size = size, .value = (uintptr_t)old);
    typeof(itt_heap_observer) observer = LOAD(itt_heap_observer, RELAXED);
    if (observer && type == REC_HEAP_FREE)
        observer(address, nullptr, 0, nullptr);
    else if (observer && (address || !size)) /* a reallocation that fails keeps the old block */
        observer(old, address, size, __builtin_return_address(0));
}

/* A block exists from the end of its allocation to the start of its release, so those are the calls kept. */
void itt_heap_allocate_end(const struct heap_function *function, void *const *address, size_t size, int)
{
    if (function && address)
        emit_heap(REC_HEAP_ALLOCATE, function, *address, size, nullptr);
    else
        ODD_CALL(INCORRECT_CALL);
}

void itt_heap_reallocate_end(const struct heap_function *function, const void *old, void *const *address,
                             size_t size, int)
{
    if (function && address)
        emit_heap(REC_HEAP_REALLOCATE, function, *address, size, old);
    else
        ODD_CALL(INCORRECT_CALL);
}

void itt_heap_free_begin(const struct heap_function *function, const void *address)
{
    if (function)
        emit_heap(REC_HEAP_FREE, function, address, 0, nullptr);
    else
        ODD_CALL(INCORRECT_CALL);
}

void itt_module_load(const char *start, const char *end, const char *path)
{
    if (start && (uintptr_t)start < (uintptr_t)end)
        EMIT(REC_MODULE_LOAD, .address = (uintptr_t)start, .size = (uintptr_t)end - (uintptr_t)start,
             .data = text_of(path));
    else
        ODD_CALL(INCORRECT_CALL);
}

void itt_module_unload(const void *start)
{
    EMIT(REC_MODULE_UNLOAD, .address = (uintptr_t)start);
}

/* LLVM leaves `version` at 0 after its first call, so it is not looked at. */
void itt_module_load_with_sections(const struct itt_module *module)
{
    if (!module) {
        ODD_CALL(INCORRECT_CALL);
        return;
    }
    size_t count = module->sections ? module->section_count : 0;
    EMIT(REC_OBJECT_LOAD, .id = module->id, .size = module->size, .value = count,
         .data = text_of(module->name),
         .more = {module->bytes, module->bytes ? MIN(module->size, EVENT_DATA_LIMIT) : 0});
    for (const struct itt_section *section = module->sections; count; section++, count--)
        EMIT(REC_OBJECT_SECTION, .id = module->id, .address = (uintptr_t)section->start,
             .size = section->size, .value = section->file_offset, .variant = (unsigned)section->type,
             .data = text_of(section->name));
}

void itt_module_unload_with_sections(const struct itt_module *module)
{
    if (module)
        EMIT(REC_OBJECT_UNLOAD, .id = module->id, .data = text_of(module->name));
    else
        ODD_CALL(INCORRECT_CALL);
}
