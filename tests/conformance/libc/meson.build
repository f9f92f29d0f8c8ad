cases += [
  {'source': 'libc/aio.c'},
  {'source': 'libc/getaddrinfo.c'},
  {'source': 'libc/message-queue.c'},
  {'source': 'libc/stdio-lock.c'},
]
