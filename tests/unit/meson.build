# The library's sources with GORO_CHECKS, and without LTO, which would hide each file's imports. The checked
# library, the structure tests and the unit tests all use these objects.
checks_args = ['-DGORO_CHECKS']
checked_archives = {}
foreach name, sources : {
  'core': runtime_sources + shim_sources,
  'patch': patch_sources,
  'preload': preload_sources,
}
  checked_archives += {
    name: static_library(
      name + '_under_test',
      sources,
      c_args: library_args + checks_args,
      dependencies: patch_deps,
      include_directories: top,
      gnu_symbol_visibility: 'hidden',
      override_options: ['b_lto=false'],
    ),
  }
endforeach
core_under_test = checked_archives['core']
patch_under_test = checked_archives['patch']
all_under_test = [core_under_test, patch_under_test, checked_archives['preload']]

subdir('checked')

test(
  'isolation',
  find_program('structure/check-isolation'),
  args: [meson.project_build_root(), core_under_test],
  suite: 'unit',
  timeout: 120,
)
test(
  'layers',
  find_program('structure/check-layers'),
  args: [meson.project_build_root(), all_under_test],
  suite: 'unit',
  timeout: 120,
)

test(
  'internals',
  executable(
    'internals',
    'runtime/sysmon/cpu_count.c',
    'preload/cli/confidence.c',
    'preload/inspect/settings.c',
    'runtime/core/runq.c',
    'runtime/arch/x86_64/context.c',
    'runtime/arch/x86_64/string.c',
    'runtime/arch/x86_64/user_access.c',
    'runtime/base/allocator.c',
    'runtime/base/format.c',
    'runtime/base/lock.c',
    'runtime/base/lock_checker.c',
    'runtime/base/string_buffer.c',
    'runtime/core/g_table.c',
    'runtime/core/stats.c',
    'runtime/core/timer.c',
    'runtime/core/waitq.c',
    'syscall_shims/memory/code_ranges.c',
    'syscall_shims/memory/ranges.c',
    '../../preload/cli/compare/confidence.c',
    '../../preload/inspect/settings.c',
    '../../preload/inspect/token.c',
    c_args: checks_args,
    link_with: core_under_test,
    dependencies: [dependency('criterion'), dependency('threads'), cc.find_library('m')],
    include_directories: top,
  ),
  suite: 'unit',
  timeout: 120,
)

# These also run without PIE, where there is little address space below the program for trampolines.
patch_execution_tests = files('patch/patch.c', 'patch/x86_64/fixtures.c')
patch_plan_tests = files('patch/x86_64/plan.c', 'patch/x86_64/plan_check.c', 'patch/x86_64/plan_libraries.c')

foreach name, variant : {
  'patch': {'sources': patch_execution_tests + patch_plan_tests, 'pie': true},
  'patch_no_pie': {'sources': patch_execution_tests, 'pie': false},
}
  test(
    name,
    executable(
      name,
      variant['sources'],
      c_args: checks_args,
      pie: variant['pie'],
      link_args: variant['pie'] ? [] : ['-no-pie'],
      link_with: [patch_under_test, core_under_test],
      dependencies: [patch_deps, dependency('criterion'), dependency('threads')],
      include_directories: top,
    ),
    suite: 'unit',
    timeout: 120,
  )
endforeach
