cases += [
  {'source': 'sync/condvar-exact-wakeups.c'},
  {'source': 'sync/condvar-mixed-callers.c', 'plugin': true},
  {'source': 'sync/first-cancellation.c'},
  {'source': 'sync/priority-inherit.c'},
  {'source': 'sync/priority-inversion.c'},
  {'source': 'sync/process-shared.c'},
  {'source': 'sync/robust-mutex-past-wrappers.c', 'plugin': true},
  {'source': 'sync/robust-pi-main-exit.c'},
  {'source': 'sync/robust-private.c'},
  {'source': 'sync/robust-process.c'},
  {'source': 'sync/shared-mutex-by-dlsym.c'},
]
