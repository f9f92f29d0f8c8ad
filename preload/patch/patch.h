// Turns the program's syscall instructions (*sites*) into jumps to goro's syscall entry.
//
// A patched site runs a trampoline, which loads the thread-local slot. If the slot is zero the trampoline
// makes the real syscall, and otherwise it jumps to the syscall entry; x86_64/trampoline.c gives the register
// convention. The address of the site stays a valid way to make the call, since an interrupted call restarts
// there.
//
// Patches and trampolines last for the life of the address space, and a fork child inherits them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A patch takes five or more syscalls and a copy-on-write fault, and costs as much as tens of traps. The
// sites that create and end one thread run at most twice each.
enum { PATCH_TRAP_THRESHOLD = 4 };

struct patch_config {
    int32_t slot_offset;             // of the thread-local slot, from the thread pointer
    uintptr_t libc_syscall_entry;    // for sites in libc and the loader, where fewer registers can be live
    uintptr_t foreign_syscall_entry; // for all other sites
    // Returns the protection that the program last gave to the page at `address`, or PROT_NONE unless the
    // page is private, readable and executable. It is called in a signal handler, with the patcher's lock
    // held. The protection of such a page may change only between patch_pause and patch_resume.
    int (*get_protection)(uintptr_t address);
    // Optional. Whether another thread is changing the mappings, so that a patch could wait long for the
    // kernel's lock.
    bool (*is_address_space_busy)(void);
    // Optional. Called with the patcher's lock held, before any call to Zydis. Returns false if Zydis is
    // unusable for now.
    bool (*load_decoder)(void);
};

// Copies `config`. Call while the process has one thread, and again in a fork child. Not async-signal-safe.
// Returns NULL, or a static string that says why libc cannot be patched.
const char *patch_start(const struct patch_config *config);

// Call after patch_start, once get_protection works. Returns 0, or the negative errno of making libc's code
// writable.
long patch_check_libc_writable(void);

// Counts a trap at `site`, and calls patch_site once the count reaches PATCH_TRAP_THRESHOLD.
// Async-signal-safe.
void patch_handle_trap(uintptr_t site);

// Patches `site`, or records that it cannot. Async-signal-safe, and safe while other threads run the site. It
// never blocks: it does nothing if another thread holds the patcher's lock.
void patch_site(uintptr_t site);

// Makes every patched site run its syscall instruction without reading the slot, and stops further patching.
// Takes the patcher's lock.
void patch_disable(void);

// These three take no lock and are async-signal-safe.
bool patch_is_libc(uintptr_t pc);
bool patch_is_trampoline(uintptr_t pc); // true for a relay jump too
// Returns the address of the program's instruction that corresponds to `pc`, or `pc` if it is not in a
// trampoline.
uintptr_t patch_original_pc(uintptr_t pc);

// Whether `pc` is in a trampoline that has yet to complete any of the program's instructions.
// Async-signal-safe.
bool patch_is_before_first_instruction(uintptr_t pc);

// Call when the program unmaps or replaces the range. Takes the patcher's lock, unless no object with a
// recorded site overlaps the range.
void patch_invalidate_range(uintptr_t start, size_t length);

// The syscall at `pc` has unmapped the range since patch_pause. Frees the range's trampolines if that was the
// dynamic loader unloading an object.
void patch_release_range(uintptr_t start, size_t length, uintptr_t pc);

// Acquire and release the patcher's lock. Call them around a fork, so that the child inherits no partial
// patch, and around a change to the protection of code.
void patch_pause(void);
void patch_resume(void);
