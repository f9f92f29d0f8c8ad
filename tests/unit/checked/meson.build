# libgoro.so with the lock order checker, DEBUG_ASSERT and fault injection. It has a directory of its own so
# that it can have the same file name.
libgoro_checked = shared_library(
  'goro',
  'fault_injection.c',
  decoder_image,
  c_args: library_args + checks_args,
  include_directories: top,
  gnu_symbol_visibility: 'hidden',
  link_whole: all_under_test,
  link_args: library_link_args + ['-Wl,--wrap=pool_alloc,--wrap=heap_alloc,--wrap=sys_clone'],
  link_depends: exports,
  dependencies: patch_deps,
)
