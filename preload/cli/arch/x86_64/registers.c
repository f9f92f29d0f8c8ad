#include "preload/cli/arch/registers.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

static struct frame convert_registers(struct user_regs_struct user) {
    return (struct frame){
        .arg = {(long)user.rdi, (long)user.rsi, (long)user.rdx, (long)user.r10, (long)user.r8, (long)user.r9},
        .rax = (long)user.rax,
        .rbx = (long)user.rbx,
        .rbp = (long)user.rbp,
        .r12 = (long)user.r12,
        .r13 = (long)user.r13,
        .r14 = (long)user.r14,
        .r15 = (long)user.r15,
        .rsp = (long)user.rsp,
        .rip = (long)user.rip,
        .rcx = (long)user.rcx,
        .r11 = (long)user.r11,
    };
}

int registers_read_tracee(int tid, struct frame *frame) {
    struct user_regs_struct user;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &user))
        return errno;
    *frame = convert_registers(user);
    return 0;
}

struct frame registers_from_note(const struct elf_prstatus *status) {
    struct user_regs_struct user;
    memcpy(&user, status->pr_reg, sizeof user);
    return convert_registers(user);
}

bool registers_get_by_dwarf_number(const struct frame *frame, size_t number, long *value) {
    const long by_number[] = {frame->rax,    frame->arg[2], frame->rcx, frame->rbx,    frame->arg[1],
                              frame->arg[0], frame->rbp,    frame->rsp, frame->arg[4], frame->arg[5],
                              frame->arg[3], frame->r11,    frame->r12, frame->r13,    frame->r14,
                              frame->r15,    frame->rip};
    if (number >= ARRAY_SIZE(by_number))
        return false;
    *value = by_number[number];
    return true;
}
