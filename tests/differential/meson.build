executable(
  'differential',
  'descriptors.c',
  'main.c',
  'memory.c',
  'polling.c',
  'processes.c',
  'signals.c',
  'slots.c',
  'transfers.c',
  'workers.c',
  dependencies: case_dependency,
  implicit_include_directories: false,
)
