preload_sources += files('debug_table.c')

# Under /usr, gdb loads the script from its trusted auto-load directory. Under another prefix it finds the
# script next to the library, and requires add-auto-load-safe-path.
library_dir = get_option('prefix') / get_option('libdir')
install_data(
  ['goro.py', 'goro_gcore.py'],
  rename: ['libgoro.so-gdb.py', 'goro_gcore.py'],
  install_dir: get_option('prefix') == '/usr' ? '/usr/share/gdb/auto-load' + library_dir : library_dir,
)
