# Each FAMILY/meson.build appends to `cases`. The keys of an entry:
#   source        FAMILY/NAME.c or FAMILY/NAME.cpp, which becomes the test FAMILY-NAME
#   args          additional compiler arguments
#   link_args     additional linker arguments
#   dependencies  additional dependencies
#   plugin        if true, the source is also built with -DPLUGIN as a shared object, whose path is argv[1]
add_languages('cpp', native: false)

cases = []
subdir('cpu')
subdir('futex')
subdir('io')
subdir('lang')
subdir('libc')
subdir('limit')
subdir('memory')
subdir('process')
subdir('random')
subdir('sched')
subdir('signal')
subdir('sync')
subdir('thread')
subdir('timer')
subdir('tls')

case_dependency = declare_dependency(
  include_directories: [top, include_directories('../support')],
  # Thread functions and signal handlers have fixed signatures.
  compile_args: ['-Wno-unused-parameter', '-Wno-missing-field-initializers', '-Wno-sign-compare'],
  dependencies: [dependency('threads'), cc.find_library('m'), cc.find_library('dl')],
)

# Fails a case whose threads do not stay multiplexed under goro.
multiplexing_link_args = []
foreach name : [
  '_exit', 'abort', 'execl', 'execle', 'execv', 'execve', 'kill', 'pause', 'pthread_create', 'pthread_join',
  'raise', 'waitpid',
]
  multiplexing_link_args += '-Wl,--wrap=' + name
endforeach
multiplexing_check = declare_dependency(
  link_whole: static_library(
    'multiplexing',
    '../support/multiplexing.c',
    dependencies: case_dependency,
    build_by_default: false,
  ),
  link_args: multiplexing_link_args,
)

case_targets = []
foreach case : cases
  name = case['source'].split('.')[0].replace('/', '-')
  args = case.get('args', [])
  dependencies = [case_dependency, case.get('dependencies', [])]
  common = {
    'link_args': case.get('link_args', []),
    'override_options': ['cpp_std=c++20'],
    'implicit_include_directories': false,
    'build_by_default': false,
  }
  case_targets += executable(
    name,
    case['source'],
    c_args: args,
    cpp_args: args,
    dependencies: [dependencies, multiplexing_check],
    kwargs: common,
  )
  if case.get('plugin', false)
    case_targets += shared_module(
      name,
      case['source'],
      name_prefix: '',
      c_args: [args, '-DPLUGIN'],
      dependencies: dependencies,
      kwargs: common,
    )
  endif
endforeach

alias_target('conformance', case_targets)
