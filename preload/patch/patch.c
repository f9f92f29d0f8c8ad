#include "preload/patch/patch.h"

#include "preload/patch/arena.h"
#include "preload/patch/page_protection.h"
#include "preload/patch/patch_lock.h"
#include "preload/patch/rewriter.h"
#include "preload/patch/site_table.h"
#include "preload/patch/trap_log.h"

#include <errno.h>
#include <sys/auxv.h>

// A site that keeps trapping is retried after this many traps, and at each doubling. A breakpoint may have
// been removed, or an indirect branch may bypass the patch point.
enum { FIRST_RETRY_TRAP_COUNT = 256 };

static struct patch_config config;
static struct elf_object libc;
static struct elf_object loader;
static uintptr_t vdso_start;
static bool is_disabled; // protected by patch_lock

// Omits an adjacent function that is not wholly on patchable pages.
static bool find_patchable_window(const struct elf_object *object, uintptr_t site,
                                  struct function_window *window) {
    struct segment segment;
    if (!pages_are_patchable(site, 1) || !elf_find_segment(object, site, &segment) ||
        !elf_find_function_window(object, &segment, site, window))
        return false;
    if (!pages_are_patchable(window->previous.address, window->previous.extent))
        window->previous = (struct function){0};
    if (!pages_are_patchable(window->next.address, window->next.extent))
        window->next = (struct function){0};
    return pages_are_patchable(window->containing.address, window->containing.extent);
}

// The smallest range that contains every instruction that `plan` replaces.
static void get_replaced_range(const struct plan *plan, uintptr_t *start, uintptr_t *end) {
    *start = plan->patch_point.address;
    *end = *start + plan->patch_point.size;
    for (size_t i = 0; i < plan->relay_count; i++) {
        *start = MIN(*start, plan->relays[i].address);
        *end = MAX(*end, plan->relays[i].address + plan->relays[i].size);
    }
}

// Returns the address of the plan's trampolines, or 0.
static uintptr_t create_trampolines(const struct elf_object *object, const struct plan *plan) {
    size_t size = rewriter_count_trampolines(plan) * TRAMPOLINE_SIZE;
    uintptr_t trampolines = arena_allocate(size, plan->site, object->start);
    if (!trampolines || !arena_set_writable(trampolines, size, true))
        return 0;
    uintptr_t syscall_entry =
        patch_is_libc(plan->site) ? config.libc_syscall_entry : config.foreign_syscall_entry;
    bool is_built = rewriter_build_trampolines(plan, trampolines, config.slot_offset, syscall_entry);
    arena_set_writable(trampolines, size, false);
    return is_built ? trampolines : 0;
}

// Each relay jump is in the site table before any thread can reach it.
static void install_plan(const struct elf_object *object, const struct plan *plan, uintptr_t trampolines) {
    for (size_t i = plan->relay_count; i-- > 0;) {
        uintptr_t relay_jump = get_relay_jump_address(&plan->relays[i]);
        if (!rewriter_install_relay(plan, i, trampolines) ||
            !site_table_add(object, relay_jump, (int)(plan->patch_point.address - relay_jump)))
            return;
    }
    rewriter_install_patch_point(plan, trampolines);
}

static void try_patch(const struct elf_object *object, uintptr_t site) {
    ASSERT_PATCH_LOCK_HELD();
    struct function_window window;
    struct plan plan;
    if (is_disabled || !find_patchable_window(object, site, &window) ||
        (config.load_decoder && !config.load_decoder()) || !rewriter_plan_site(&window, site, &plan))
        return;

    uintptr_t start, end;
    get_replaced_range(&plan, &start, &end);
    if (pages_make_writable(start, end - start) != 0)
        return;
    uintptr_t trampolines = create_trampolines(object, &plan);
    if (trampolines)
        install_plan(object, &plan, trampolines);
    pages_restore_protection(start, end - start);
}

// Returns whether a retry is due.
static bool count_repeated_trap(struct site_record *record) {
    unsigned trap_count = atomic_fetch_add_explicit(&record->trap_count, 1, memory_order_relaxed) + 1;
    return trap_count >= FIRST_RETRY_TRAP_COUNT && (trap_count & (trap_count - 1)) == 0;
}

// Returns false for generated code and for the vDSO.
static bool find_patchable_object(uintptr_t site, struct elf_object *object) {
    return elf_find_object(site, object) && object->start != vdso_start;
}

void patch_site(uintptr_t site) {
    struct site_record *record = site_table_find(site);
    struct elf_object object;
    bool should_try = (!record || count_repeated_trap(record)) && find_patchable_object(site, &object);
    if (record || !should_try)
        trap_log_add(site);
    if (!should_try || !lock_try_acquire(&patch_lock, RANK_PATCH))
        return;
    // Another thread may have patched the site since the first look-up.
    if (record || (!site_table_find(site) && site_table_add(&object, site, 0))) {
        uint32_t key_rights = rewriter_allow_all_keys();
        try_patch(&object, site);
        rewriter_set_key_rights(key_rights);
    }
    lock_release(&patch_lock);
}

// MAX_POSTPONED_TRAP_COUNT traps cost about as much as the longest wait.
static bool should_postpone(uintptr_t site) {
    enum { MAX_POSTPONED_TRAP_COUNT = 4096 };
    static _Atomic uint32_t postponed_count;
    return config.is_address_space_busy && !site_table_find(site) && config.is_address_space_busy() &&
           ++postponed_count % MAX_POSTPONED_TRAP_COUNT;
}

void patch_handle_trap(uintptr_t site) {
    struct elf_object object;
    if (site_table_count_trap(site, PATCH_TRAP_THRESHOLD) ? !should_postpone(site)
                                                          : !find_patchable_object(site, &object))
        patch_site(site);
}

static const char *prepare_libc(void) {
    if (!elf_find_libc(&libc))
        return "libc was not found";
    elf_find_object(_r_debug.r_ldbase, &loader);

    struct segment segment;
    uintptr_t code = elf_find_any_function(&libc);
    if (!elf_find_segment(&libc, code, &segment))
        return "libc has no unwind tables";

    // Reserve the arena before thread stacks occupy the addresses near the libraries.
    lock_acquire(&patch_lock, RANK_PATCH);
    bool has_arena = arena_reserve(code, libc.start);
    lock_release(&patch_lock);
    return has_arena ? NULL : "there is no executable memory near libc";
}

const char *patch_start(const struct patch_config *new_config) {
    config = *new_config;
    int saved_errno = errno;
    page_protection_init(config.get_protection);
    elf_init();
    vdso_start = getauxval(AT_SYSINFO_EHDR);
    const char *error_message = rewriter_init() ? prepare_libc() : "the kernel refuses membarrier";
    errno = saved_errno;
    return error_message;
}

long patch_check_libc_writable(void) {
    uintptr_t code = elf_find_any_function(&libc);
    lock_acquire(&patch_lock, RANK_PATCH);
    long error = pages_make_writable(code, 1);
    if (!error)
        pages_restore_protection(code, 1);
    lock_release(&patch_lock);
    return error;
}

static void disable_trampoline(uintptr_t trampoline) {
    if (!arena_set_writable(trampoline, TRAMPOLINE_SIZE, true))
        return;
    rewriter_disable_trampoline(trampoline);
    arena_set_writable(trampoline, TRAMPOLINE_SIZE, false);
}

void patch_disable(void) {
    lock_acquire(&patch_lock, RANK_PATCH);
    if (!is_disabled)
        arena_visit_trampolines(disable_trampoline);
    is_disabled = true;
    lock_release(&patch_lock);
}

bool patch_is_libc(uintptr_t pc) {
    return (libc.start <= pc && pc < libc.end) || (loader.start <= pc && pc < loader.end);
}

// Returns the patch point that leads to the relay jump at `pc`, or 0 if there is no relay jump there.
static uintptr_t find_patch_point_of_relay(uintptr_t pc) {
    const struct site_record *record = site_table_find(pc);
    int offset = record ? record->patch_point_offset : 0;
    // The record may be stale, since an inactive fork child does not call patch_invalidate_range.
    return offset != 0 && rewriter_is_relay_jump(pc) ? pc + (uintptr_t)offset : 0;
}

bool patch_is_trampoline(uintptr_t pc) {
    return arena_contains(pc) || find_patch_point_of_relay(pc) != 0;
}

uintptr_t patch_original_pc(uintptr_t pc) {
    if (arena_contains(pc))
        return rewriter_get_original_pc(pc);
    uintptr_t patch_point = find_patch_point_of_relay(pc);
    return patch_point ? patch_point : pc;
}

bool patch_is_before_first_instruction(uintptr_t pc) {
    if (!arena_contains(pc))
        return find_patch_point_of_relay(pc) != 0;
    return rewriter_get_original_pc(pc) == rewriter_get_original_pc(pc - pc % TRAMPOLINE_SIZE);
}

void patch_invalidate_range(uintptr_t start, size_t length) {
    uintptr_t end = align_up(start + length, PAGE_BYTES);
    if (!site_table_may_overlap(start, end))
        return;
    lock_acquire(&patch_lock, RANK_PATCH);
    site_table_remove_range(start, end);
    lock_release(&patch_lock);
}

void patch_release_range(uintptr_t start, size_t length, uintptr_t pc) {
    if (loader.start <= pc && pc < loader.end)
        arena_free_for_code(start, length);
}

void patch_pause(void) {
    lock_acquire(&patch_lock, RANK_PATCH);
}

void patch_resume(void) {
    ASSERT_PATCH_LOCK_HELD();
    lock_release(&patch_lock);
}
