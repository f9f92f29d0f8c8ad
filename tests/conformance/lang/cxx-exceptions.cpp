// Threads that block while unwinding, or inside a catch block, keep their own exceptions.
#include "check.h"
#include <exception>

static pthread_barrier_t barrier;

struct BlockingGuard {
    ~BlockingGuard() {
        pthread_barrier_wait(&barrier);
        CHECK(std::uncaught_exceptions() == 1, "%d uncaught exceptions, expected 1",
              std::uncaught_exceptions());
    }
};

static void expect_current_exception(long expected) {
    sleep_ms(1);
    CHECK(std::current_exception(), "current_exception is null inside a catch block");
    try {
        throw;
    } catch (long actual) {
        CHECK(actual == expected, "rethrow returned exception %ld, expected %ld", actual, expected);
    }
}

static void run_worker(long id) {
    for (int round = 0; round < 10; round++) {
        try {
            BlockingGuard guard;
            throw id;
        } catch (...) {
            expect_current_exception(id);
            try {
                throw id + 1000;
            } catch (...) {
                expect_current_exception(id + 1000);
            }
            expect_current_exception(id);
        }
        CHECK(!std::current_exception() && !std::uncaught_exceptions(),
              "an exception is still active after its catch block");
    }
}

int main() {
    pthread_barrier_init(&barrier, nullptr, get_thread_count());
    run_threads(get_thread_count(), run_worker);
}
