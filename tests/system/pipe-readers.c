// usage: pipe-readers COUNT
// Starts COUNT threads that each block in read on a separate pipe. Prints "ready", and exits at the end of
// stdin.
#include "../support/check.h"

enum { MAX_COUNT = 400 };
static int pipes[MAX_COUNT][2];
static sem_t read_completed;

static void read_pipe(long id) {
    for (int i = 0; i < 2; i++)
        REQUIRE(read_byte(pipes[id][0]) == (char)id && sem_post(&read_completed) == 0);
}

static void wake_readers(int count) {
    for (int i = 0; i < count; i++)
        write_byte(pipes[i][1], (char)i);
    for (int i = 0; i < count; i++)
        REQUIRE(sem_wait(&read_completed) == 0);
}

int main(int argc, char **argv) {
    pthread_t threads[MAX_COUNT];
    int count = argc == 2 ? atoi(argv[1]) : 0;
    REQUIRE(count > 0 && count <= MAX_COUNT && sem_init(&read_completed, 0, 0) == 0);
    for (int i = 0; i < count; i++)
        REQUIRE(pipe(pipes[i]) == 0);
    start_threads(threads, count, read_pipe);
    wake_readers(count);
    dprintf(1, "ready\n");
    while (getchar() != EOF) {
    }
    wake_readers(count);
    join_threads(threads, count);
}
