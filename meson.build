project(
  'goro',
  'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
top = include_directories('.')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

strict_warnings = [
  '-Wshadow',
  '-Wconversion',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wundef',
  '-Wvla',
  '-Wformat=2',
  '-Wno-missing-field-initializers',
]

# These override a distribution's hardening flags. They apply to linking too, where LTO generates the code.
library_codegen_args = [
  '-mgeneral-regs-only', # the syscall entry does not save the program's vector and x87 registers
  '-fno-stack-protector', # the canary is in thread-local storage, which changes at a context switch
  '-fcf-protection=none', # a context switch does not switch shadow stacks
]

library_args = strict_warnings + library_codegen_args + [
  '-U_FORTIFY_SOURCE', # it would add calls into glibc
  '-Dgetauxval=__getauxval', # activation calls only reserved names, which a program does not interpose
  '-U_FILE_OFFSET_BITS', # it would rename functions that the library exports
]

subdir('runtime')
subdir('syscall_shims')
subdir('preload')

library_link_args = library_codegen_args + ['-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,--version-script=' + exports]
# Every process pays for each segment and page that loading touches. The library has no use for the start files.
library_link_args += ['-nostartfiles', '-Wl,-z,noseparate-code']
if cc.get_id() == 'gcc'
  # Preserves the program's frame pointer, so that `perf record -g` can unwind through the syscall entry.
  library_link_args += '-ffixed-rbp'
  # Skylake-based CPUs cannot cache a jump that crosses a 32-byte boundary, which costs a switch about 10%.
  library_link_args += '-Wa,-mbranches-within-32B-boundaries'
endif

libgoro = shared_library(
  'goro',
  runtime_sources + shim_sources + preload_sources + patch_sources,
  decoder_image,
  include_directories: top,
  c_args: library_args,
  link_args: library_link_args,
  link_depends: exports,
  dependencies: patch_deps,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_lto=true'],
  install: true,
)

if get_option('cli')
  subdir('preload/cli')

  # Defined here so that it is built in the same directory as libgoro.so.
  goro_command = executable(
    'goro',
    command_sources,
    include_directories: top,
    c_args: command_args,
    dependencies: command_deps,
    install: true,
  )
endif

subdir('docs')

if get_option('benchmarks')
  subdir('bench')
endif

if get_option('tests')
  subdir('tests')
endif
