cli_target = executable(
  'target',
  'target.c',
  c_args: ['-g', '-Wno-unused-parameter'],
  dependencies: dependency('threads'),
)

# Optimized, so that its stacks have no frame pointers.
cli_workload = executable(
  'workload',
  'workload.c',
  c_args: ['-g', '-O2', '-fomit-frame-pointer'],
  dependencies: dependency('threads'),
)

cli_known_usage = executable(
  'known_usage',
  'known_usage.c',
  c_args: ['-g', '-Wno-unused-parameter'],
  dependencies: dependency('threads'),
)

foreach name : ['run', 'inspect', 'reports', 'profile', 'trace', 'compare', 'core', 'messages', 'metrics', 'top']
  test(
    'cli-' + name,
    find_program('python3'),
    args: ['-B', 'run_tap.py', 'test_' + name],
    protocol: 'tap',
    depends: [goro_command, libgoro, cli_target, cli_workload, cli_known_usage, bench_programs],
    env: {'GORO_TEST_BUILD': meson.project_build_root()},
    workdir: meson.current_source_dir(),
    suite: 'cli',
    timeout: 180,
  )
endforeach
