cases += [
  {'source': 'memory/dontneed-below-stack.c'},
  {'source': 'memory/growth-dlopen-cycles.c', 'plugin': true},
  {'source': 'memory/growth-namespace-cycles.c'},
  {'source': 'memory/scan-readable-mappings.c'},
  {'source': 'memory/stack-after-join.c'},
  {'source': 'memory/syscall-site-protection.c'},
  {'source': 'memory/writable-text-page.c'},
]
