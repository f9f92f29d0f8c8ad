cases += [
  {'source': 'tls/destructors.cpp'},
  {'source': 'tls/dlopen-initial-exec.c', 'plugin': true},
  {'source': 'tls/errno-blocking.c'},
]
