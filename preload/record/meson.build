preload_sources += files(
  'accounts.c',
  'profiler.c',
  'recorder.c',
  'stack_sampler.c',
  'tracer.c',
  'wait_sampler.c',
)
