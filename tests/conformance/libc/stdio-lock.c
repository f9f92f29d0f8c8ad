// A FILE stays locked while its owner is blocked, so lines that many threads read or write are not
// interleaved.
#include "check.h"

static FILE *stream;
static atomic_int read_counts[MAX_THREADS];

static int is_stream_locked(void) {
    if (ftrylockfile(stream))
        return 1;
    funlockfile(stream);
    return 0;
}

static void run_reader(long id) {
    char line[32];
    int a, b;
    REQUIRE(fgets(line, sizeof line, stream));
    CHECK(sscanf(line, "%d=%d", &a, &b) == 2 && a == b && a < get_thread_count(), "a line was torn");
    CHECK(!read_counts[a]++, "line %d was read twice", a);
}

static void run_writer(long id) {
    flockfile(stream);
    fprintf(stream, "%ld=", id);
    sleep_ms(1);
    fprintf(stream, "%ld\n", id);
    funlockfile(stream);
}

int main(void) {
    int fds[2];
    pthread_t threads[MAX_THREADS];
    REQUIRE(pipe(fds) == 0);
    stream = fdopen(fds[0], "r");
    start_threads(threads, get_thread_count(), run_reader);
    WAIT_UNTIL(is_stream_locked(), "a thread blocked in fgets does not hold the FILE lock");
    for (int i = 0; i < get_thread_count(); i++) {
        dprintf(fds[1], "%d=", i);
        sleep_ms(1);
        dprintf(fds[1], "%d\n", i);
    }
    join_threads(threads, get_thread_count());

    REQUIRE((stream = tmpfile()));
    run_threads(get_thread_count(), run_writer);
    rewind(stream);
    for (int i = 0; i < get_thread_count(); i++)
        read_counts[i] = 0;
    run_threads(get_thread_count(), run_reader);
}
