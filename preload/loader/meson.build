preload_sources += files(
  'activation.c',
  'api_request.c',
  'arch/x86_64/wrap_lookups.S',
  'condvar.c',
  'dormant_state.c',
  'embedded_decoder.c',
  'environment.c',
  'glibc_rseq.c',
  'libc_symbols.c',
  'loaded_objects.c',
  'preflight.c',
  'real_functions.c',
  'wrap_fast_paths.c',
  'wrap_locks.c',
  'wrap_lookups.c',
  'wrap_thread_state.c',
  'wrap_threads.c',
)

zydis_path = run_command(cc.cmd_array(), '-print-file-name=libZydis.so', check: true).stdout().strip()
decoder_image = custom_target(
  'decoder_image',
  output: 'decoder_image.S',
  command: [
    find_program('embed-library'),
    find_program('readelf'),
    zydis_path,
    '@OUTPUT@',
    'ZydisDecoderInit',
    'ZydisDecoderDecodeInstruction',
  ],
  depend_files: zydis_path.startswith('/') ? zydis_path : [],
)

exports = meson.current_source_dir() / 'exports.map'
