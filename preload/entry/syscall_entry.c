#include "preload/entry/syscall_entry.h"

__thread struct thread *entry_current_thread __attribute__((tls_model("initial-exec")));
