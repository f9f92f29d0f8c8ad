patch_sources = files(
  'arena.c',
  'elf_object.c',
  'page_protection.c',
  'patch.c',
  'patch_lock.c',
  'site_table.c',
  'trap_log.c',
  'x86_64/code_write.c',
  'x86_64/decode.c',
  'x86_64/disassembly.c',
  'x86_64/plan.c',
  'x86_64/rewriter.c',
  'x86_64/trampoline.c',
)

# Debian's package has no pkg-config file.
patch_deps = [cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h')]
