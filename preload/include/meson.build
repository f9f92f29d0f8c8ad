install_headers('goro.h')

# No -lgoro: a program that uses the header must still run where goro is not installed.
import('pkgconfig').generate(
  name: 'goro',
  description: 'Optional control over goro, which runs threads as goroutines',
  libraries: '-ldl',
  variables: {'preload': '${prefix}' / get_option('libdir') / 'libgoro.so'},
)
