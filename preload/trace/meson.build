# Linked into both the library and the CLI.
trace_sources = files(
  'scheduler_tracks.c',
  'thread_tracks.c',
  'trace_export.c',
  'trace_iterator.c',
  'trace_json.c',
  'trace_source.c',
)

preload_sources += trace_sources
