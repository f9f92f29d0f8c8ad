executable(
  'cpu_probe',
  'cpu_probe.c',
  include_directories: top,
  c_args: strict_warnings,
  dependencies: [dependency('threads'), cc.find_library('dl')],
)
