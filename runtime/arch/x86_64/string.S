// The routines that the compiler calls implicitly. libc's versions would clobber the program's vector registers.
// memcpy and memset access whole words, so that a thread that reads an aligned structure without its lock gets no
// torn pointer or counter. The byte string instructions do not guarantee that.
#include "runtime/arch/arch.h"

    .text

function memmove
    mov %rdi, %rax
    sub %rsi, %rax
    cmp %rdx, %rax
    jae memcpy
    mov %rdi, %rax
    jmp 2f
1:  mov (%rsi, %rdx), %rcx
    mov %rcx, (%rdi, %rdx)
2:  sub $8, %rdx
    jae 1b
    add $8, %rdx
    jz 4f
3:  mov -1(%rsi, %rdx), %cl
    mov %cl, -1(%rdi, %rdx)
    dec %rdx
    jnz 3b
4:  ret
end memmove

function memcpy
    mov %rdi, %rax
    mov %rdx, %rcx
    shr $3, %rcx
    rep movsq
    test $4, %dl
    jz 1f
    movsl
1:  and $3, %edx
    jz 3f
2:  movsb
    dec %edx
    jnz 2b
3:  ret
end memcpy

function memset
    mov %rdi, %r8
    movzbl %sil, %eax
    movabs $0x0101010101010101, %rcx
    imul %rcx, %rax
    mov %rdx, %rcx
    shr $3, %rcx
    rep stosq
    and $7, %edx
    jz 2f
1:  stosb
    dec %edx
    jnz 1b
2:  mov %r8, %rax
    ret
end memset

function memcmp
    xor %eax, %eax
    xor %ecx, %ecx
1:  cmp %rcx, %rdx
    je 2f
    movzbl (%rdi, %rcx), %eax
    movzbl (%rsi, %rcx), %r8d
    inc %rcx
    sub %r8d, %eax
    jz 1b
2:  ret
end memcmp

function strlen
    mov $-1, %rax
1:  inc %rax
    cmpb $0, (%rdi, %rax)
    jne 1b
    ret
end strlen

    .section .note.GNU-stack, "", @progbits
