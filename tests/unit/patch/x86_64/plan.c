// The planner's choices on small pieces of machine code.
#include "tests/unit/patch/x86_64/plan_check.h"

#include <criterion/criterion.h>
#include <string.h>

#define SYSCALL "\x0f\x05"
#define RET "\xc3"
#define MOV2 "\x89\xd0"                  // mov %edx, %eax
#define MOV5 "\xb8\x27\0\0\0"            // mov $39, %eax
#define MOV7 "\x48\x8b\x05\0\1\0\0"      // mov 256(%rip), %rax
#define MOV10 "\x48\xb8\1\2\3\4\5\6\7\0" // movabs $..., %rax
#define NOP4 "\x0f\x1f\x40\0"
#define NOP7 "\x0f\x1f\x80\0\0\0\0"
#define CALL "\xe8\0\0\1\0"
#define ENDBR "\xf3\x0f\x1e\xfa"
#define FILL10 "\x50\x58\x50\x58\x50\x58\x50\x58\x50\x58" // push %rax; pop %rax
#define FILL50 FILL10 FILL10 FILL10 FILL10 FILL10
#define FILL100 FILL50 FILL50

enum { BASE = 0x10000 };

#define FUNCTION(address, machine_code) \
    (struct function) { \
        (const uint8_t *)(machine_code), address, sizeof(machine_code) - 1, sizeof(machine_code) - 1 \
    }

static struct plan plan;

static bool plan_and_check(struct function_window window, size_t site_offset) {
    if (!rewriter_plan_site(&window, window.containing.address + site_offset, &plan))
        return false;
    const char *violation = check_plan(&window, &plan);
    cr_assert_null(violation, "%s", violation);
    return true;
}

// The site is the first instruction of `suffix`.
#define PLAN_AT(address, prefix, suffix) \
    plan_and_check((struct function_window){.containing = FUNCTION(address, prefix suffix)}, \
                   sizeof(prefix) - 1)
#define PLAN(prefix, suffix) PLAN_AT(BASE, prefix, suffix)

static void assert_plan(size_t patch_point_offset, size_t relay_count) {
    cr_assert_eq(plan.patch_point.address - BASE, patch_point_offset);
    cr_assert_eq(plan.relay_count, relay_count);
}

Test(patch_plan, replaces_the_nearest_long_instruction) {
    cr_assert(PLAN(ENDBR MOV5 MOV7 MOV2, SYSCALL RET NOP7));
    assert_plan(9, 0);
}

Test(patch_plan, copies_nothing_that_depends_on_its_address) {
    cr_assert_not(PLAN(MOV5 CALL, SYSCALL RET));
    cr_assert_not(PLAN(MOV5 ENDBR, SYSCALL RET));
    cr_assert_not(PLAN(MOV5 SYSCALL, SYSCALL RET));
    cr_assert_not(PLAN(MOV5 "\x74\x02", SYSCALL RET));        // je
    cr_assert_not(PLAN("\x67\x8b\x05\0\0\0\0", SYSCALL RET)); // mov 0(%eip), %eax
}

Test(patch_plan, bounds_the_copy) {
    cr_assert(PLAN(MOV5 FILL50, SYSCALL RET));
    cr_assert_not(PLAN(MOV5 FILL100, SYSCALL RET));
}

Test(patch_plan, leaves_the_syscall_intact_when_it_can) {
    cr_assert(PLAN(MOV2, SYSCALL RET NOP7));
    assert_plan(0, 1);
}

Test(patch_plan, patches_after_the_last_branch_target) {
    cr_assert(PLAN(MOV5, SYSCALL "\xeb\xfc" NOP7));
    assert_plan(5, 1);
}

Test(patch_plan, falls_back_to_the_fall_through_path) {
    cr_assert(PLAN(MOV5, SYSCALL "\xeb\xfc"));
    assert_plan(0, 0);
}

Test(patch_plan, avoids_a_jump_across_cache_lines) {
    cr_assert(PLAN_AT(BASE + 55, MOV5 MOV5, SYSCALL RET));
    assert_plan(55, 0);
    cr_assert(PLAN_AT(BASE + 60, MOV5, SYSCALL RET NOP7));
    assert_plan(60, 1);
    cr_assert_not(PLAN_AT(BASE + 63, "", SYSCALL RET NOP7));
}

Test(patch_plan, keeps_the_start_of_every_nop_executable) {
    cr_assert_not(PLAN("", SYSCALL RET NOP4 NOP4 "\x90\x90\x90\x90\x90\x90\x90"));
}

Test(patch_plan, prefers_a_nop_to_relocating_an_instruction) {
    cr_assert(PLAN("", SYSCALL MOV10 RET NOP7));
    cr_assert_eq(plan.relays[0].address, BASE + 13);
}

Test(patch_plan, chains_relays) {
    cr_assert_not(PLAN("", SYSCALL FILL100 FILL100 FILL100 MOV10 RET));
    cr_assert(PLAN("", SYSCALL FILL100 NOP4 FILL100 MOV7 FILL100 MOV10 RET));
    assert_plan(0, 3);
}

Test(patch_plan, uses_relays_in_adjacent_functions) {
    struct function containing = FUNCTION(BASE, SYSCALL RET);
    cr_assert(plan_and_check(
        (struct function_window){.previous = FUNCTION(BASE - 8, RET NOP7), .containing = containing}, 0));
    cr_assert(plan_and_check(
        (struct function_window){.containing = containing, .next = FUNCTION(BASE + 3, MOV10 RET)}, 0));
}

Test(patch_plan, relocates_nothing_that_may_be_data) {
    cr_assert_not(PLAN("", SYSCALL RET MOV10));
    cr_assert_not(PLAN("", SYSCALL CALL MOV10 "\x06"));
}

Test(patch_plan, relocates_no_instruction_with_a_branch_into_it) {
    cr_assert_not(PLAN("\x74\x01\xf0\xff\x05\0\0\0\0", SYSCALL RET)); // je 1f; lock; 1: incl 0(%rip)
}

Test(patch_plan, rejects_a_site_inside_an_instruction) {
    cr_assert_not(PLAN(MOV5 "\xb8", SYSCALL "\0\0" RET NOP7));
}

Test(patch_plan, ignores_bytes_after_a_breakpoint) {
    cr_assert_not(PLAN("\xcc" MOV5, SYSCALL RET));
    cr_assert_not(PLAN("", SYSCALL "\xcc" NOP7));
    cr_assert(PLAN(MOV5, SYSCALL "\xcc"));
}

Test(patch_plan, accepts_fall_through_past_the_unwind_information) {
    struct function_window window = {.containing = FUNCTION(BASE, MOV5 SYSCALL RET MOV5 SYSCALL)};
    window.containing.size = 5;
    cr_assert(plan_and_check(window, 5));
    cr_assert_not(plan_and_check(window, 13));
}
