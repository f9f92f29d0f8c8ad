// A process's first pthread_cancel ends a wait that began before it, on a condition variable or a semaphore,
// and disturbs no other waiter. So does a cancellation that precedes the first thread.
#include "calls.h"

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static atomic_int unlock_count;

static void unlock_mutex(void *unused) {
    REQUIRE(pthread_mutex_unlock(&mutex) == 0);
    unlock_count++;
}

static long wait_on_condvar(long unused) {
    REQUIRE(pthread_mutex_lock(&mutex) == 0);
    pthread_cleanup_push(unlock_mutex, NULL);
    REQUIRE(pthread_cond_wait(&cond, &mutex) == 0);
    pthread_cleanup_pop(1);
    return 0;
}

static long wait_on_semaphore(long unused) {
    return sem_wait(&semaphore);
}

static void check_cancellation(int first_index) {
    REQUIRE(sem_init(&semaphore, 0, 0) == 0);
    enum { CALL_COUNT = 4 };
    struct call *calls[CALL_COUNT];
    for (int i = 0; i < CALL_COUNT; i++)
        wait_until_asleep(calls[i] = start_call(i % 2 ? wait_on_semaphore : wait_on_condvar, i));
    for (int i = 0; i < 2; i++) {
        pthread_t thread = calls[i ^ first_index]->thread;
        REQUIRE(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
    }
    REQUIRE(unlock_count == 1);
    EXPECT_BLOCKED(calls[2]);
    EXPECT_BLOCKED(calls[3]);
    REQUIRE(pthread_cond_signal(&cond) == 0 && sem_post(&semaphore) == 0);
    REQUIRE(FINISH_CALL(calls[2]) == 0 && FINISH_CALL(calls[3]) == 0);
    free(calls[0]);
    free(calls[1]);
}

int main(void) {
    enum { CONDVAR_FIRST, SEMAPHORE_FIRST, MAIN_THREAD_FIRST };
    for (int order = CONDVAR_FIRST; order <= MAIN_THREAD_FIRST; order++) {
        pid_t child = fork_checked();
        if (!child) {
            if (order == MAIN_THREAD_FIRST)
                REQUIRE(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL) == 0 &&
                        pthread_cancel(pthread_self()) == 0);
            check_cancellation(order == SEMAPHORE_FIRST);
            _exit(0);
        }
        wait_for_child(child, 0);
    }
}
