subdir('patch')

preload_sources = []
subdir('entry')
subdir('inspect')
subdir('trace')
subdir('record')
subdir('report')
subdir('loader')
subdir('include')
subdir('gdb')
subdir('packaging')
