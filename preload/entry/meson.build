preload_sources += files(
  'arch/x86_64/libc_isa.c',
  'arch/x86_64/signal_handler.c',
  'arch/x86_64/single_step.c',
  'arch/x86_64/syscall_entry.S',
  'arch/x86_64/syscall_trap.c',
  'syscall_entry.c',
)
