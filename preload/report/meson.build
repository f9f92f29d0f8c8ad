preload_sources += files(
  'metrics_file.c',
  'report_file.c',
  'report_set.c',
  'reporting.c',
  'trace_report.c',
  'writer_thread.c',
)
