// Runs the program of `goro profile -- PROGRAM` in a child process.
#pragma once

// Starts the NULL-terminated `command` as `goro run` does. Returns its pid once it has created a thread, and
// exits with an error if it ends first. Unless the CLI is terminated, it does not exit before the program.
int launch_program(char **command);

// Waits until the program ends, and returns its exit status as a shell would.
int launch_wait_for_exit(void);
