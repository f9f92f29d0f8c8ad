// thread_local and key destructors run on their own thread, can block, and finish before pthread_join
// returns. A key that its destructor sets again is destroyed again.
#include "check.h"
#include <string>

static pthread_key_t key;
static std::string order[MAX_THREADS];
static thread_local long thread_index = -1;

struct Local {
    long id = -1;
    ~Local() {
        sleep_ms(2);
        CHECK(id == thread_index, "thread_local of thread %ld was destroyed on thread %ld", id, thread_index);
        order[id] += 'L';
    }
};
static thread_local Local local;

static void destroy_key_value(void *value) {
    sleep_ms(2);
    CHECK(thread_index >= 0 && value == &order[thread_index], "a key was destroyed on the wrong thread");
    order[thread_index] += 'K';
    if (order[thread_index] == "LK")
        pthread_setspecific(key, value);
}

static void run_worker(long id) {
    CHECK(!pthread_getspecific(key), "a new thread started with a key set");
    local.id = thread_index = id;
    pthread_setspecific(key, &order[id]);
    sleep_ms(2);
    if (id % 2)
        pthread_exit(nullptr);
}

int main() {
    REQUIRE(pthread_key_create(&key, destroy_key_value) == 0);
    for (int round = 0; round < 3; round++) {
        pthread_t threads[MAX_THREADS];
        start_threads(threads, get_thread_count(), run_worker);
        for (int i = 0; i < get_thread_count(); i++) {
            join_thread(threads[i]);
            CHECK(order[i] == "LKK", "destructors ran as '%s', expected 'LKK'", order[i].c_str());
            order[i].clear();
        }
    }
}
