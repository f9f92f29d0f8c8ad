// In a background process group, terminal access depends on the calling thread's signal mask: with SIGTTIN
// blocked read fails with EIO, and with SIGTTOU blocked write and tcsetattr succeed. Otherwise the signal is
// handled or stops the job.
#include "calls.h"
#include <termios.h>

static int terminal;
static struct termios modes;
static atomic_int signal_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static void access_with_signals_blocked(long id) {
    EXPECT_ERRNO(try_read_byte(terminal), EIO);
    REQUIRE(try_write_byte(terminal) == 1 && tcsetattr(terminal, TCSANOW, &modes) == 0);
    REQUIRE(!is_signal_pending(SIGTTIN) && !is_signal_pending(SIGTTOU));
}

static void access_with_signals_unblocked(long id) {
    change_signal_mask(SIG_UNBLOCK, SIGTTIN);
    change_signal_mask(SIG_UNBLOCK, SIGTTOU);
    install_handler(SIGTTIN, handle_signal, 0);
    install_handler(SIGTTOU, handle_signal, 0);
    EXPECT_ERRNO(try_read_byte(terminal), EINTR);
    EXPECT_ERRNO(try_write_byte(terminal), EINTR);
    EXPECT_ERRNO(tcsetattr(terminal, TCSANOW, &modes), EINTR);
    CHECK(signal_count == 3, "the terminal sent %d signals, expected 3", signal_count);
    signal(SIGTTIN, SIG_DFL);
    REQUIRE(read_byte(terminal) == '\n');
}

static void run_background_job(void) {
    REQUIRE(setpgid(0, 0) == 0);
    change_signal_mask(SIG_BLOCK, SIGTTIN);
    change_signal_mask(SIG_BLOCK, SIGTTOU);
    run_threads(4, access_with_signals_blocked);
    run_threads(1, access_with_signals_unblocked);
    _exit(0);
}

static void run_session_leader(int master) {
    REQUIRE(setsid() > 0 && (terminal = open(ptsname(master), O_RDWR)) >= 0);
    REQUIRE(tcgetattr(terminal, &modes) == 0);
    modes.c_lflag |= TOSTOP;
    REQUIRE(tcsetattr(terminal, TCSANOW, &modes) == 0);
    pid_t pid = fork_checked();
    if (!pid)
        run_background_job();
    int status;
    REQUIRE(waitpid(pid, &status, WUNTRACED) == pid);
    expect_status(status, W_STOPCODE(SIGTTIN));
    REQUIRE(tcsetpgrp(terminal, pid) == 0 && kill(pid, SIGCONT) == 0);
    write_byte(master, '\n');
    wait_for_child(pid, 0);
    _exit(0);
}

int main(void) {
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0 || unlockpt(master))
        return SKIP;
    pid_t pid = fork_checked();
    if (!pid)
        run_session_leader(master);
    wait_for_child(pid, 0);
}
