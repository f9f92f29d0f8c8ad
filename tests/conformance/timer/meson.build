cases += [
  {'source': 'timer/disarm-discards.c'},
  {'source': 'timer/early-cpu-clock.c'},
  {'source': 'timer/interval.c'},
  {'source': 'timer/overrun.c'},
  {'source': 'timer/posix.c'},
  {'source': 'timer/proc-listing.c'},
  {'source': 'timer/sleep-rules.c'},
  {'source': 'timer/unknown-ids.c'},
]
