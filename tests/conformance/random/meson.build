cases += [
  {'source': 'random/lifetimes.c'},
  {'source': 'random/locks.c'},
  {'source': 'random/signals.c'},
  {'source': 'random/streams.c'},
]
