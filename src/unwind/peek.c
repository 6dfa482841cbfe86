#include "unwind/peek.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* Memory further than this above the probed pages is more likely someone else's than a large frame. */
constexpr size_t LONGEST_STRIDE = 256 * KIB;
#define SAVED_BYTES 128

/* The kernel reads the new mask before it rejects the operation, and no sandbox forbids this call. */
static bool page_is_readable(uintptr_t address)
{
    long page = (long)(address & ~(uintptr_t)(PEEK_PAGE - 1));
    return page && arch_syscall(SYS_rt_sigprocmask, -1, page, 0, sizeof(uint64_t), 0) == -EINVAL;
}

bool peek_copy(void *to, uintptr_t from, size_t size)
{
    if (from < PEEK_PAGE || from + size < from)
        return false;
    /* The process id would name a thread that may have exited. */
    long self = arch_syscall(SYS_gettid, 0, 0, 0, 0, 0);
    struct iovec local = {to, size}, remote = {(void *)from, size};
    long copied = arch_syscall(SYS_process_vm_readv, self, (long)&local, 1, (long)&remote, 1);
    if (copied >= 0 || copied == -EFAULT)
        return copied == (long)size;

    /* Some sandboxes and emulators refuse that call. This way is exposed to an unmapping only for the
     * instant between the probe and the copy. */
    if (!page_is_readable(from) || !page_is_readable(from + size - 1))
        return false;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)to)[i] = raw_byte(from + i);
    return true;
}

/* Nobody unmaps a stack that is in use, so one probe of each page lasts for the walk. */
static bool probe_up_to(struct unwind_range *probed, uintptr_t address)
{
    if (!probed->size || address - probed->start >= probed->size + LONGEST_STRIDE)
        return false;
    while (!range_holds(*probed, address, WORD)) {
        if (!page_is_readable(probed->start + probed->size))
            return false;
        probed->size += PEEK_PAGE;
    }
    return true;
}

bool peek_move(struct peek_stack *stack, uintptr_t address)
{
    stack->shift = 0;
    stack->window = stack->known;
    if (range_holds(stack->known, address, WORD))
        return true;
    if (probe_up_to(&stack->probed, address)) {
        stack->window = stack->probed;
        return true;
    }
    /* Takes in the registers saved just below, and no page that the word itself does not touch. */
    uintptr_t into_page = address % PEEK_PAGE, below = MIN(into_page, SAVED_BYTES);
    struct unwind_range part = {address - below, MIN(PEEK_COPY, below + MAX(PEEK_PAGE - into_page, WORD))};
    if (!peek_copy(stack->copy, part.start, part.size))
        return false;
    stack->window = part;
    stack->shift = (uintptr_t)stack->copy - part.start;
    return true;
}
