/* C++'s operators, which other allocators than glibc's serve without calling malloc, and C23's sized frees.
 * A C program starts without the operators. For the C++ libraries that it loads later, they are made of
 * malloc and free, as in the C++ runtimes. */
#include <unwind.h>

#include "preload/heap.h"

enum form { PLAIN = 0, ALIGNED = 1, NOTHROW = 2 };

/* clang-format off */
#define NEWS(X)                                                                                            \
    X(_Znwm, PLAIN) X(_ZnwmRKSt9nothrow_t, NOTHROW) X(_ZnwmSt11align_val_t, ALIGNED)                       \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)                                               \
    X(_Znam, PLAIN) X(_ZnamRKSt9nothrow_t, NOTHROW) X(_ZnamSt11align_val_t, ALIGNED)                       \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)
#define DELETES(X)                                                                                         \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdlPvSt11align_val_t) X(_ZdlPvmSt11align_val_t)        \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                                                                 \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) X(_ZdaPvSt11align_val_t) X(_ZdaPvmSt11align_val_t)        \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t)                                                                 \
    X(free_sized) X(free_aligned_sized)
/* clang-format on */

typedef void *new_function(size_t size, uintptr_t second, uintptr_t third);

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the C++ ABI's names. */

static struct {
#define X(name, form) new_function *name;
    NEWS(X)
#undef X
#define X(name) release_function *name;
    DELETES(X)
#undef X
    bool found;
} operators;

/* All at once, so that a block is deleted by the library that made it. A search that fails allocates, and
 * leaves an error that the program must not find. */
__attribute__((constructor)) static COLD void find_operators(void)
{
    if (LOAD(operators.found, ACQUIRE))
        return;
    uint64_t until_sample = ittprof_heap_thread.until_sample;
    ittprof_heap_thread.until_sample = MAX(until_sample, HEAP_INSIDE / 2); /* our blocks reach no sample */
#define X(name, form) operators.name = (new_function *)dlsym(RTLD_NEXT, #name);
    NEWS(X)
#undef X
#define X(name)                                                   \
    operators.name = (release_function *)dlsym(RTLD_NEXT, #name); \
    operators.name = operators.name ? operators.name : next_free();
    DELETES(X)
#undef X
    (void)!dlsym(RTLD_NEXT, "free"); /* one that succeeds clears it */
    ittprof_heap_thread.until_sample = until_sample;
    STORE(operators.found, true, RELEASE);
}

#define OPERATOR(name) \
    (likely(LOAD(operators.found, ACQUIRE)) ? operators.name : (find_operators(), operators.name))

/* The unwinder calls this as std::bad_alloc passes. A cleanup in C would do the same, and need libgcc. */
__attribute__((used)) static _Unwind_Reason_Code leave_by_exception(void)
{
    ittprof_heap_thread = (struct heap_thread){};
    return _URC_CONTINUE_UNWIND;
}

static NOINLINE void *call_throwing(size_t size, uintptr_t second, uintptr_t third, new_function *next)
{
    __asm__ volatile(".cfi_personality 0x1b, leave_by_exception");
    void *block = next(size, second, third);
    __asm__ volatile(""); /* the frame stays */
    return block;
}

/* Only a C++ runtime knows the new-handler, and how to throw. The caller's own comes first, unless a jump has
 * left us as the caller. */
static COLD new_function *find_for_caller(const char *name, const void *caller)
{
    Dl_info theirs;
    bool is_known = dladdr(caller, &theirs);
    const char *const libraries[] = {is_known ? theirs.dli_fname : nullptr, "libstdc++.so.6", "libc++.so.1"};
    void *found = nullptr;
    for (size_t i = 0; !found && i < COUNT_OF(libraries); i++) {
        void *handle = libraries[i] ? dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        found = handle ? dlsym(handle, name) : nullptr;
        if (handle)
            dlclose(handle);
        if (found == dlsym(RTLD_DEFAULT, name)) /* our own */
            found = nullptr;
    }
    return (new_function *)found;
}

static NOINLINE void *new_from_malloc(size_t size, uintptr_t second, uintptr_t third, unsigned form,
                                      const char *name, const void *caller)
{
    void *block = form & ALIGNED ? NEXT(memalign)(second, MAX(size, 1)) : NEXT(malloc)(MAX(size, 1));
    new_function *theirs = block ? nullptr : find_for_caller(name, caller);
    if (!block && !theirs && !(form & NOTHROW))
        abort();
    return theirs ? call_throwing(size, second, third, theirs) : block;
}

#define X(name, form)                                                                   \
    EXPORT void *name(size_t size, uintptr_t second, uintptr_t third)                   \
    {                                                                                   \
        new_function *next = OPERATOR(name);                                            \
        uint64_t until_sample = enter();                                                \
        void *block = next ? call_throwing(size, second, third, next)                   \
                           : new_from_malloc(size, second, third, form, #name, CALLER); \
        return leave(block, size, until_sample, CALLER);                                \
    }
NEWS(X)
#undef X

/* Newer headers declare the sized frees, so the C names differ from the symbols. */
#define X(name)                                                         \
    EXPORT release_function wrapped_##name __asm__(#name);              \
    void wrapped_##name(void *block, uintptr_t second, uintptr_t third) \
    {                                                                   \
        release(block, second, third, OPERATOR(name));                  \
    }
DELETES(X)
#undef X

/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
