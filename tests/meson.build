subdir('unit')
subdir('simulation')
subdir('vm')

# The CLI tests run a benchmark workload as one of their subjects.
if get_option('cli') and get_option('benchmarks')
  subdir('cli')
endif
subdir('conformance')
subdir('differential')
