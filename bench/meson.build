bench_support = declare_dependency(
  include_directories: include_directories('support'),
  dependencies: [dependency('threads'), cc.find_library('m')],
  link_with: static_library(
    'bench_support',
    'support/options.c',
    'support/report.c',
    'support/system.c',
    'support/threads.c',
    'support/timing.c',
    c_args: strict_warnings,
  ),
)

bench_programs = []
foreach name : [
  'barrier',
  'broadcast',
  'condvar',
  'create',
  'exec',
  'file_io',
  'first_thread',
  'fork',
  'handoff',
  'idle',
  'load',
  'mutex',
  'pipe',
  'poll_ring',
  'rwlock',
  'semaphore',
  'server',
  'signal',
  'sleep_latency',
  'sleepers',
  'timeout',
  'waiters',
  'wake_latency',
  'yield',
]
  bench_programs += executable(
    name,
    'workloads' / name + '.c',
    name == 'handoff' ? 'workloads/handoff_calls.c' : [],
    c_args: strict_warnings,
    dependencies: bench_support,
  )
endforeach
alias_target('bench-programs', bench_programs)

test(
  'bench-driver',
  find_program('python3'),
  args: ['-B', '-m', 'unittest', 'discover', '--start-directory', 'tests'],
  workdir: meson.current_source_dir(),
  suite: 'bench',
)
