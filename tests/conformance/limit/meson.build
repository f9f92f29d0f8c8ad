cases += [
  {'source': 'limit/address-space.c'},
  {'source': 'limit/commit-after-join.c'},
  {'source': 'limit/descriptors.c'},
  {'source': 'limit/locked-memory.c'},
  {'source': 'limit/no-memory-poll.c'},
  {'source': 'limit/no-memory-preemption.c'},
  {'source': 'limit/tasks-blocking-calls.c'},
  {'source': 'limit/tasks-thread-state.c'},
]
