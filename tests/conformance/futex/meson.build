cases += [
  {'source': 'futex/bitset-requeue.c'},
  {'source': 'futex/changing-mappings.c'},
  {'source': 'futex/pi.c'},
  {'source': 'futex/raw.c'},
  {'source': 'futex/requeue-pi.c'},
  {'source': 'futex/sysv-shared-memory.c'},
  {'source': 'futex/waitv.c'},
]
