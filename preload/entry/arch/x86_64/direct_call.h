// The inline assembly of syscall_entry.h, which alone includes this header.
#pragma once

// A syscall is restarted by subtracting 2 from its return address, so those two bytes hold a jump that
// repeats the call. The entry returns with a jump, because a `ret` would be mispredicted after a context
// switch.
__attribute__((always_inline)) static inline long entry_make_syscall(long number, const long arg[6]) {
    register long r10 __asm__("r10") = arg[3];
    register long r8 __asm__("r8") = arg[4];
    register long r9 __asm__("r9") = arg[5];
    __asm__ volatile("1: mov %[thread], %%rcx\n jrcxz 2f\n lea 3f(%%rip), %%r11\n jmp syscall_entry_export\n"
                     "2: mov %[no_thread], %%rax\n jmp 3f\n jmp 1b\n3:"
                     : "+&a"(number)
                     : "D"(arg[0]), "S"(arg[1]), "d"(arg[2]), "r"(r10), "r"(r8),
                       "r"(r9), [thread] "m"(entry_current_thread), [no_thread] "i"(-ENOSYS)
                     : "rcx", "r11", "cc", "memory");
    return number;
}
