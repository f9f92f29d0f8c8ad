// Classifies a wait by the number and the arguments of its syscall.
#pragma once

#include "preload/inspect/names.h"

enum wait_kind { WAIT_SYSCALL, WAIT_DESCRIPTOR, WAIT_DESCRIPTORS, WAIT_FUTEX, WAIT_MUTEX, WAIT_THREAD_EXIT };

// WAIT_MUTEX and WAIT_THREAD_EXIT follow glibc's conventions, which another futex may match by chance.
enum wait_kind wait_classify(long number, const long arg[6]);

struct wait_summary {
    uintptr_t object; // the syscall's first argument
    int32_t number;
    uint32_t kind; // enum wait_kind
};

// Unlike wait_classify, this gives WAIT_THREAD_EXIT only if the expected value could be a virtual tid.
struct wait_summary wait_summarize(struct frame *frame);

// For a WAIT_MUTEX: the address of the word that holds the owner's tid, under FUTEX_TID_MASK.
uintptr_t wait_get_owner_address(const long arg[6]);

// "mutex", "join", "futex", or the name of the syscall `number`.
struct syscall_name wait_get_name(enum wait_kind kind, long number);
