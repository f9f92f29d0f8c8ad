command_sources = inspect_sources + files(
  '../../runtime/base/format.c',
  '../../runtime/base/string_buffer.c',
  'arch/x86_64/registers.c',
  'check.c',
  'command.c',
  'cpu_usage.c',
  'dump.c',
  'library.c',
  'main.c',
  'program.c',
  'ptrace_stop.c',
  'remote_memory.c',
  'run.c',
  'stack_capture.c',
  'stats.c',
  'symbols.c',
  'target.c',
  'top.c',
  'unwind.c',
  'wait_reason.c',
)

command_deps = [
  dependency('libunwind-generic'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('threads'),
  cc.find_library('stdc++'), # for its demangler
]

command_args = strict_warnings + [
  '-DLIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
  '-DLIBDIR_FROM_BINDIR="../@0@"'.format(get_option('libdir')),
]
