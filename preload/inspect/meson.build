configure_file(
  output: 'version.h',
  configuration: {'GORO_BUILD_VERSION': '"@0@"'.format(meson.project_version())},
)
configure_file(
  output: 'syscall_names.inc',
  command: [files('list-syscalls'), cc.cmd_array()],
  capture: true,
)

# Linked into both the library and the CLI.
inspect_sources = files(
  'metrics.c',
  'names.c',
  'output.c',
  'settings.c',
  'state_reader.c',
  'summary.c',
  'summary_json.c',
  'summary_metrics.c',
  'summary_text.c',
  'token.c',
  'wait_kind.c',
)

preload_sources += inspect_sources + files('counters.c', 'debug_descriptor.c')
