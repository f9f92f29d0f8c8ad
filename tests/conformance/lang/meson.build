cases += [
  {'source': 'lang/c11-threads.c'},
  {'source': 'lang/cxx-exceptions.cpp'},
  {'source': 'lang/cxx-unwind-signals.cpp', 'args': ['-fnon-call-exceptions']},
  {'source': 'lang/openmp.c', 'dependencies': dependency('openmp', language: 'c')},
]
