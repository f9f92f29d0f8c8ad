// In a random tree of threads that return, exit, detach or are cancelled in various waits, each runs its
// cleanup handler and key destructor exactly once, keeps its tid and TLS, and is joined with the expected
// result.
#include "property.h"

enum {
    RETURNS,
    EXITS,
    DETACHED,
    IN_READ,
    IN_SLEEP,
    IN_CONDITION,
    IN_LOOP,
    EXIT_MODE_COUNT,
    MAX_DEPTH = 4,
    MAX_CHILDREN = 4
};
struct node {
    long path;
    int depth, exit_mode;
};
static pthread_key_t key;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t unsignaled = PTHREAD_COND_INITIALIZER;
static atomic_int started_count, cleanup_count, destroyed_count;
static int idle_pipe[2];
static __thread pid_t own_tid;

static void *run_node(void *arg);

static void destroy_node(void *node) {
    REQUIRE_PROPERTY(own_tid == gettid());
    free(node);
    destroyed_count++;
}

static void clean_up(void *arg) {
    if (((struct node *)arg)->exit_mode == IN_CONDITION)
        REQUIRE_PROPERTY(pthread_mutex_unlock(&mutex) == 0);
    delay_randomly();
    cleanup_count++;
}

static void run_children(long path, int depth, int count) {
    pthread_t threads[MAX_CHILDREN];
    int exit_modes[MAX_CHILDREN];
    for (int i = 0; i < count; i++) {
        pthread_attr_t attr;
        struct node *node = malloc(sizeof *node);
        *node = (struct node){path * (MAX_CHILDREN + 1) + i + 1, depth,
                              exit_modes[i] = get_random_below(EXIT_MODE_COUNT)};
        pthread_attr_init(&attr);
        pthread_attr_setstacksize(&attr, (size_t)(128 << 10) << get_random_below(7));
        started_count++;
        REQUIRE_PROPERTY(pthread_create(&threads[i], &attr, run_node, node) == 0);
        pthread_attr_destroy(&attr);
    }
    for (int i = 0; i < count; i++) {
        delay_randomly();
        if (exit_modes[i] >= IN_READ)
            REQUIRE_PROPERTY(pthread_cancel(threads[i]) == 0);
        if (exit_modes[i] == DETACHED)
            REQUIRE_PROPERTY(pthread_detach(threads[i]) == 0);
        else
            REQUIRE_PROPERTY(
                join_thread(threads[i]) ==
                (exit_modes[i] >= IN_READ ? PTHREAD_CANCELED : (void *)(path * (MAX_CHILDREN + 1) + i + 1)));
    }
}

static void exit_or_wait(const struct node *node) {
    if (node->exit_mode == EXITS)
        pthread_exit((void *)node->path);
    if (node->exit_mode == IN_CONDITION)
        pthread_mutex_lock(&mutex);
    while (node->exit_mode >= IN_READ) {
        if (node->exit_mode == IN_READ)
            try_read_byte(idle_pipe[0]);
        else if (node->exit_mode == IN_SLEEP)
            usleep(get_random_below(1000));
        else if (node->exit_mode == IN_CONDITION)
            pthread_cond_wait(&unsignaled, &mutex);
        else
            sched_yield();
        pthread_testcancel();
    }
}

static void *run_node(void *arg) {
    struct node *node = arg;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    REQUIRE_PROPERTY(!own_tid && !pthread_getspecific(key) && pthread_setspecific(key, node) == 0);
    own_tid = gettid();
    select_random_stream(node->path);
    if (node->depth < MAX_DEPTH)
        run_children(node->path, node->depth + 1, 1 + get_random_below(MAX_CHILDREN));
    pthread_cleanup_push(clean_up, node);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    exit_or_wait(node);
    pthread_cleanup_pop(1);
    return (void *)node->path;
}

static void run_random_program(void) {
    run_children(0, 0, MAX_CHILDREN);
    WAIT_UNTIL(destroyed_count == started_count, "seed %lu: %d of %d threads exited", seed, destroyed_count,
               started_count);
    REQUIRE_PROPERTY(cleanup_count == started_count);
}

int main(int argc, char **argv) {
    REQUIRE(pipe(idle_pipe) == 0 && pthread_key_create(&key, destroy_node) == 0);
    return run_seeds(argc, argv, run_random_program);
}
