// The timer heap.
#include "runtime/core/timer.h"

#include "tests/unit/support.h"

enum { TIMER_COUNT = 200, ROUND_COUNT = 50000 };

static struct timer_heap heap;
static struct timer timers[TIMER_COUNT];

static void set_up(void) {
    timer_heap_init(&heap);
}

TestSuite(timer, .init = set_up);

static struct timer *pop_due_timer(int64_t now) {
    lock_acquire(&heap.lock, RANK_TIMER_HEAP);
    struct timer *timer = timer_pop_due(&heap, now);
    lock_release(&heap.lock);
    return timer;
}

Test(timer, is_due_at_its_deadline_and_not_before) {
    cr_assert_null(pop_due_timer(NO_DEADLINE));
    timer_arm(&heap, &timers[0], 10);
    cr_assert_eq(heap.earliest, 10);
    cr_assert_null(pop_due_timer(9));
    cr_assert_eq(pop_due_timer(10), &timers[0]);
    cr_assert_null(timers[0].heap);
    cr_assert_eq(heap.earliest, NO_DEADLINE);
}

static int64_t get_min_deadline(const int64_t *deadlines) {
    int64_t min_deadline = NO_DEADLINE;
    for (size_t i = 0; i < TIMER_COUNT; i++)
        min_deadline = MIN(min_deadline, deadlines[i]);
    return min_deadline;
}

Test(timer, agrees_with_an_array_of_deadlines) {
    int64_t deadlines[TIMER_COUNT];
    for (size_t i = 0; i < TIMER_COUNT; i++)
        deadlines[i] = NO_DEADLINE;
    for (int64_t round = 0, now = 0; round < ROUND_COUNT; round++) {
        uint32_t i = get_random_below(TIMER_COUNT);
        timer_cancel(&timers[i]);
        require(!timers[i].heap);
        deadlines[i] = get_random_below(4) ? now + get_random_below(300) : NO_DEADLINE;
        if (deadlines[i] != NO_DEADLINE)
            timer_arm(&heap, &timers[i], deadlines[i]);

        now += get_random_below(20) ? 0 : get_random_below(30);
        for (struct timer *due; (due = pop_due_timer(now)); deadlines[due - timers] = NO_DEADLINE)
            require(deadlines[due - timers] == get_min_deadline(deadlines) && due->deadline <= now);
        require(heap.earliest == get_min_deadline(deadlines) && heap.earliest > now);
    }
}

enum { ARMING_THREAD_COUNT = 3, CURRENT_TIME = 100 };
static _Atomic uint32_t finished_thread_count, error_count;

// As in the runtime, a timer's owner arms and cancels it while another thread expires it.
static void *arm_or_expire(void *index) {
    if ((size_t)index == ARMING_THREAD_COUNT) {
        while (finished_thread_count < ARMING_THREAD_COUNT)
            if (!pop_due_timer(CURRENT_TIME))
                sched_yield();
        return NULL;
    }
    for (size_t round = 0; round < ROUND_COUNT; round++) {
        struct timer *timer =
            &timers[get_random_below(TIMER_COUNT / ARMING_THREAD_COUNT) * ARMING_THREAD_COUNT +
                    (size_t)index];
        error_count += timer->deadline > CURRENT_TIME && !timer->heap;
        timer_cancel(timer);
        error_count += timer->heap != NULL;
        timer_arm(&heap, timer, get_random_below(2 * CURRENT_TIME));
    }
    finished_thread_count++;
    return NULL;
}

Test(timer, cancelling_may_race_with_expiry) {
    run_threads(ARMING_THREAD_COUNT + 1, arm_or_expire);
    cr_assert_eq(error_count, 0);
    int64_t previous = 0;
    for (struct timer *timer; (timer = pop_due_timer(NO_DEADLINE)); previous = timer->deadline)
        require(timer->deadline >= previous);
    for (size_t i = 0; i < TIMER_COUNT; i++)
        require(!timers[i].heap);
}
