// Finds descriptors that were opened before activation. A full scan makes over 1,000 syscalls.
#pragma once

// Returns the lowest open descriptor above `fd`, or -1 if the next 1,024 are all closed.
int open_fds_get_next(int fd);
