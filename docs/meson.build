install_man('goro.1', 'goro.h.3')

foreach function : [
  'get_procs',
  'set_procs',
  'set_max_threads',
  'lock_thread',
  'unlock_thread',
  'read_counters',
]
  install_symlink(
    'goro_' + function + '.3',
    pointing_to: 'goro.h.3',
    install_dir: get_option('mandir') / 'man3',
  )
endforeach
