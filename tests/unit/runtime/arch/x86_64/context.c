// Saving and loading the vector registers of a G that is in a libc syscall.
#include <string.h>

#include "runtime/arch/arch.h"
#include "tests/unit/support.h"

Test(context, keeps_ymm_registers_for_an_avx_libc) {
    static _Alignas(64) char area[MAX_EXTENDED_AREA_BYTES];
    static const char pattern[32] = "both halves of a 256-bit vector";
    static struct context context = {.form = FORM_LIBC};
    struct control loaded;
    char result[sizeof pattern];
    cr_assert_null(context_init());
    if (!(xstate_layout.features & XSTATE_AVX))
        cr_skip_test("the CPU lacks AVX");
    xstate_layout.libc_features = XSTATE_AVX;
    control_read(&loaded);
    context_attach_extended_area(&context, area);

    __asm__ volatile("vmovdqu %0, %%ymm15" : : "m"(pattern) : "memory");
    context_save(&context, &loaded);
    __asm__ volatile("vzeroall" : : : "memory");
    context_load(&context, &loaded);
    __asm__ volatile("vmovdqu %%ymm15, %0" : "=m"(result) : : "memory");
    cr_assert_arr_eq(result, pattern, sizeof pattern);
}
