// Machine code for ../patch.c: functions to patch, run_fixture, and syscall entries that count their calls
// and make the real syscall.

// Each fixture calls getpid, whose number is in edx on entry. It starts a page and is surrounded by
// breakpoints, so that no adjacent function provides a relay.
#define FIXTURE(name, prefix, suffix) \
    __asm__(".text; .balign 4096, 0xcc; .globl " #name ", " #name "_site\n" #name \
            ": .cfi_startproc\n" prefix "\n" #name "_site: syscall\n" suffix \
            "\n.cfi_endproc; int3; .cfi_startproc; int3; .cfi_endproc")

#define NOP4 ".byte 0x0f, 0x1f, 0x40, 0;"
#define NOP8 ".byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0;"
#define MOV10 "movabs $1, %rsi;"
#define FILL ".rept 50; push %rbx; pop %rbx; .endr;"

long fixture_data[2] = {39, 0x1122334455667788};

FIXTURE(plain, "endbr64; mov $39, %eax", "ret");
FIXTURE(scratch_registers, "mov $30, %ecx; lea 9(%rcx), %eax; mov %r11, %r8; mov %rcx, %r11; sub %r11, %r9",
        "ret");
FIXTURE(rip_relative, "mov %edx, %eax; cmpl $40, fixture_data(%rip); adc %rbx, %rbx", "ret");
FIXTURE(red_zone, "mov %edx, %eax; movq $7, -8(%rsp)", "mov -8(%rsp), %rbx; ret");
FIXTURE(dead_padding, "mov %edx, %eax", "ret;" NOP8);
FIXTURE(live_padding, "mov %edx, %eax", NOP8 "not %rbx; ret");
FIXTURE(branch_target, "mov %edx, %eax; jmp 1f; 1:", "ret;" NOP8);
FIXTURE(chained, "mov %edx, %eax",
        FILL NOP4 FILL "add fixture_data+8(%rip), %rbx;" FILL "movabs $0x123456789a, %rsi; ret");
FIXTURE(cache_line_crossing, "jmp 1f; .fill 59, 1, 0x90; 1: mov $39, %eax", "ret;" NOP8);
FIXTURE(indirect_branch, "mov %edx, %eax; lea 1f(%rip), %rsi; jmp *%rsi; mov $-1, %eax; 1:", "ret;" NOP8);
FIXTURE(unpatchable, "mov %edx, %eax", "ret");
FIXTURE(two_sites, "mov %edx, %eax",
        "mov %edx, %eax; .globl two_sites_second_site; two_sites_second_site: syscall; ret;" NOP8 NOP8);

// The patch point is on the first page, and the only relay is on the second.
FIXTURE(two_pages, "jmp 1f; .fill 4096 - 7, 1, 0x90; 1: mov %edx, %eax", "ret;" NOP8);

// 301 sites, to patch while other threads run them.
FIXTURE(many_sites, "mov $39, %eax",
        ".rept 100; mov $39, %eax; syscall; mov %edx, %eax; syscall; jz 1f; 1:" MOV10
        "mov %edx, %eax; syscall;" NOP8 "jz 1f; 1:" MOV10
        ".endr; ret; .globl many_sites_end; many_sites_end:");

// void run_fixture(const char *fixture, struct registers *registers)
#define EACH_REGISTER "rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15"
__asm__(".text; .globl run_fixture; run_fixture:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15, rsi, rdi; push %\\r; .endr\n"
        ".set slot, 0; .rept 16; push slot(%rsi); .set slot, slot + 8; .endr\n"
        ".irp r, " EACH_REGISTER "; pop %\\r; .endr; popf\n"
        "call *(%rsp)\n"
        "pushf; .irp r, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax; push %\\r; "
        ".endr\n"
        "push $0; popf; mov 136(%rsp), %rsi\n"
        ".rept 16; .set slot, slot - 8; pop slot(%rsi); .endr\n"
        ".irp r, rdi, rsi, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr; ret");

#define SYSCALL_ENTRY(name) \
    __asm__(".text; .globl " #name "\n" #name ":\n" \
            "mov %fs:" #name "_calls@tpoff, %rcx; lea 1(%rcx), %rcx; mov %rcx, %fs:" #name "_calls@tpoff\n" \
            "mov %r11, %fs:entry_return_address@tpoff; syscall; jmp *%fs:entry_return_address@tpoff")

SYSCALL_ENTRY(libc_entry);
SYSCALL_ENTRY(foreign_entry);
