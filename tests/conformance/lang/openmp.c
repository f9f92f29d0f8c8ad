// An OpenMP team larger than the CPU count keeps its thread numbers and threadprivate data across barriers
// and sleeps, and computes correct results for loops, ordered sections and tasks.
#include "check.h"
#include <omp.h>

static int private_value;
#pragma omp threadprivate(private_value)

static long compute_fibonacci(int n) {
    if (n < 2)
        return n;
    long a, b;
#pragma omp task shared(a)
    a = compute_fibonacci(n - 1);
    b = compute_fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

int main(void) {
    int n = get_thread_count();
    omp_set_dynamic(0);
    for (int round = 0; round < 5; round++) {
        long sum = 0, next = 0;
#pragma omp parallel num_threads(n)
        {
            int id = omp_get_thread_num();
            REQUIRE(omp_get_num_threads() == n);
            CHECK(private_value == (round ? id + 1 : 0), "thread %d has threadprivate value %d", id,
                  private_value);
            private_value = id + 1;
            sleep_ms(1);
#pragma omp barrier
#pragma omp for ordered schedule(dynamic) reduction(+ : sum)
            for (int i = 0; i < 100; i++) {
                sum += i;
#pragma omp ordered
                CHECK(next++ == i, "ordered section %d ran out of order", i);
            }
#pragma omp single
            REQUIRE(compute_fibonacci(12) == 144);
            CHECK(omp_get_thread_num() == id && private_value == id + 1,
                  "thread %d has a different thread number or threadprivate value", id);
        }
        CHECK(sum == 4950, "the reduction returned %ld", sum);
    }
}
