cases += [
  {'source': 'sched/multiplexing-check.c'},
  {'source': 'sched/spin-with-full-signal-queue.c'},
  {'source': 'sched/spin.c'},
]
