if get_option('cli')
  install_data(
    'completion.bash',
    rename: 'goro',
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
endif
