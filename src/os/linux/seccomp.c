#include "os/seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif

/* What the accumulator holds on the way to a step. A filter only jumps forward, so one pass will do. */
enum holding { UNREACHED, NUMBER, ARCH, UNKNOWN };

struct walk {
    uint8_t holds[BPF_MAXINSNS];
    size_t length;
};

static void reach(struct walk *walk, size_t step, enum holding holding)
{
    if (step < walk->length)
        walk->holds[step] = (uint8_t)(!walk->holds[step] || walk->holds[step] == holding ? holding : UNKNOWN);
}

static bool is_survived(const struct sock_filter *step)
{
    uint32_t action = step->k & SECCOMP_RET_ACTION_FULL;
    return BPF_RVAL(step->code) == BPF_K && action >= SECCOMP_RET_ERRNO && action <= SECCOMP_RET_ALLOW;
}

static bool jumps(const struct sock_filter *step, uint32_t value)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return value == step->k;
    case BPF_JGT:
        return value > step->k;
    case BPF_JGE:
        return value >= step->k;
    default:
        return value & step->k;
    }
}

static enum holding after(const struct sock_filter *step, enum holding before)
{
    if (step->code == (BPF_LD | BPF_W | BPF_ABS))
        return step->k == offsetof(struct seccomp_data, nr)     ? NUMBER
               : step->k == offsetof(struct seccomp_data, arch) ? ARCH
                                                                : UNKNOWN;
    unsigned class = BPF_CLASS(step->code);
    return class == BPF_ST || class == BPF_STX || class == BPF_LDX ? before : UNKNOWN;
}

static bool may_kill(const struct sock_fprog *filter, uint32_t number)
{
    struct walk walk = {{UNKNOWN}, MIN(filter->len, BPF_MAXINSNS)};
    for (size_t at = 0; at < walk.length; at++) {
        const struct sock_filter *step = &filter->filter[at];
        enum holding holding = walk.holds[at];
        if (holding == UNREACHED)
            continue;
        if (BPF_CLASS(step->code) == BPF_RET) {
            if (!is_survived(step))
                return true;
        } else if (BPF_CLASS(step->code) != BPF_JMP) {
            reach(&walk, at + 1, after(step, holding));
        } else if (BPF_OP(step->code) == BPF_JA) {
            reach(&walk, at + 1 + step->k, holding);
        } else if (holding != UNKNOWN && BPF_SRC(step->code) == BPF_K) {
            reach(&walk, at + 1 + (jumps(step, holding == ARCH ? OWN_ARCH : number) ? step->jt : step->jf),
                  holding);
        } else {
            reach(&walk, at + 1 + step->jt, holding);
            reach(&walk, at + 1 + step->jf, holding);
        }
    }
    return false;
}

static bool may_kill_any(const struct sock_fprog *filter, const uint16_t *numbers, size_t count)
{
    while (count && !may_kill(filter, numbers[count - 1]))
        count--;
    return count;
}

enum confinement seccomp_judge(const struct sock_fprog *filter)
{
    static const uint16_t mapping[] = {SYS_mremap,    SYS_madvise, SYS_munmap, SYS_statfs,
                                       SYS_prlimit64, SYS_tgkill,  SYS_getpid};
    static const uint16_t opening[] = {SYS_clone,      SYS_futex,   SYS_close_range, SYS_sched_yield,
                                       SYS_openat,     SYS_read,    SYS_close,       SYS_ftruncate,
                                       SYS_newfstatat, SYS_flock,   SYS_capget,      SYS_getppid,
                                       SYS_uname,      SYS_geteuid, SYS_getuid,      SYS_prctl};
    if (may_kill_any(filter, mapping, COUNT_OF(mapping)))
        return CONFINED_FROM_MAPPING;
    return may_kill_any(filter, opening, COUNT_OF(opening)) ? CONFINED_TO_MAPPINGS : CONFINED_LOOSELY;
}
