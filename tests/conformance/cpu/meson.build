cases += [
  {'source': 'cpu/alignment-flag-libc-call.c', 'args': ['-mno-red-zone'], 'link_args': ['-Wl,-z,now']},
  {'source': 'cpu/alignment-flag-per-thread.c', 'args': ['-mno-red-zone'], 'link_args': ['-Wl,-z,now']},
  {'source': 'cpu/float-control.c'},
  {'source': 'cpu/generated-syscall.c'},
  {'source': 'cpu/gs-base.c'},
  {'source': 'cpu/protection-keys.c'},
  {'source': 'cpu/registers-compute.c'},
  {'source': 'cpu/registers-syscall.c'},
  {'source': 'cpu/reloaded-library.c', 'plugin': true},
  {'source': 'cpu/reused-library-address.c', 'plugin': true},
  {'source': 'cpu/trap-flag-inline-syscall.c'},
  {'source': 'cpu/trap-flag-libc-call.c', 'args': ['-mno-red-zone']},
]
