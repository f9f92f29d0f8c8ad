// Compares a directory of descriptors, such as /proc/self/fd, with the descriptors that are open.
#pragma once
#include "check.h"
#include <dirent.h>
#include <sys/stat.h>

enum { PROBED_FD_COUNT = 1100 };

static inline void expect_fd_listing(const char *path) {
    DIR *dir = opendir(path);
    REQUIRE(dir);
    for (struct dirent *entry; (entry = readdir(dir));)
        CHECK(entry->d_name[0] == '.' || fcntl((int)strtol(entry->d_name, NULL, 10), F_GETFD) >= 0,
              "%s lists the closed descriptor %s", path, entry->d_name);
    int open_count = 0;
    struct stat info;
    for (int fd = 0; fd < PROBED_FD_COUNT; fd++) {
        char name[16];
        int is_open = fcntl(fd, F_GETFD) >= 0;
        snprintf(name, sizeof name, "%d", fd);
        CHECK(is_open == !fstatat(dirfd(dir), name, &info, AT_SYMLINK_NOFOLLOW), "%s/%d %s", path, fd,
              is_open ? "is missing for an open descriptor" : "exists for a closed descriptor");
        open_count += is_open;
    }
    // Since Linux 6.2, st_size of /proc/PID/fd is the number of open descriptors. It is 0 otherwise.
    REQUIRE(fstat(dirfd(dir), &info) == 0 && (!info.st_size || info.st_size == open_count));
    closedir(dir);
}
