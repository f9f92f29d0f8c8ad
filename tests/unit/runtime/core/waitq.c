// Wait queues, and the permit through which they wake a G.
#include "runtime/core/waitq.h"

#include <limits.h>
#include <string.h>

#include "tests/unit/support.h"

enum { WAITER_COUNT = 32, KEY = 0x1000, OTHER_KEY = 0x2000 };
#define ALL_BITS UINT32_MAX

static struct g gs[WAITER_COUNT];
static struct waiter waiters[WAITER_COUNT];

static void set_up(void) {
    cr_assert(waitq_init());
}

TestSuite(waitq, .init = set_up);

static void add_waiter(size_t i, uintptr_t key, uint32_t bits) {
    gs[i].permit = PERMIT_PARKED;
    waiters[i].g = &gs[i];
    waiters[i].bits = bits;
    struct bucket *bucket = waitq_lock(key);
    waitq_add(bucket, &waiters[i], key);
    waitq_unlock(bucket);
}

static int wake_into_list(uintptr_t key, int max_count, uint32_t bits, struct g_list *ready) {
    struct bucket *bucket = waitq_lock(key);
    int count = waitq_wake(bucket, key, max_count, bits, ready);
    waitq_unlock(bucket);
    return count;
}

// Returns one character for each woken G, in order: '0' plus its index.
static const char *wake_waiters(uintptr_t key, int max_count, uint32_t bits) {
    static char indices[WAITER_COUNT + 1];
    struct g_list ready = {0};
    int count = wake_into_list(key, max_count, bits, &ready);
    require(count == (int)ready.count);
    for (int i = 0; i < count; i++)
        indices[i] = (char)('0' + (g_list_pop(&ready) - gs));
    indices[count] = '\0';
    return indices;
}

// Returns the waiter that it moved, if there was one.
static struct waiter *move_first_waiter(uintptr_t from, uintptr_t to) {
    struct bucket *buckets[2];
    waitq_lock_two((const uintptr_t[2]){from, to}, buckets);
    struct waiter *waiter = waitq_get_first(buckets[0], from);
    if (waiter)
        waitq_move(buckets[0], waiter, buckets[1], to);
    waitq_unlock_two(buckets);
    return waiter;
}

static struct bucket *get_bucket(uintptr_t key) {
    struct bucket *bucket = waitq_lock(key);
    waitq_unlock(bucket);
    return bucket;
}

static uintptr_t find_colliding_key(uintptr_t key) {
    const struct bucket *bucket = get_bucket(key);
    do
        key += 4;
    while (get_bucket(key) != bucket);
    return key;
}

Test(waitq, releasing_one_skips_other_bits_and_leaves_the_g_parked) {
    add_waiter(0, KEY, 1);
    add_waiter(1, KEY, 2);
    add_waiter(2, KEY, 2);
    struct bucket *bucket = waitq_lock(KEY);
    cr_assert_null(waitq_release_one(bucket, KEY, 4));
    cr_assert_eq(waitq_release_one(bucket, KEY, 2), &gs[1]);
    waitq_unlock(bucket);
    cr_assert_eq(gs[1].permit, PERMIT_PARKED);
    cr_assert_str_eq(wake_waiters(KEY, INT_MAX, ALL_BITS), "02");
}

Test(waitq, wakes_in_order_of_arrival) {
    for (size_t i = 0; i < 5; i++)
        add_waiter(i, KEY, ALL_BITS);
    cr_assert_str_empty(wake_waiters(OTHER_KEY, INT_MAX, ALL_BITS));
    cr_assert_str_eq(wake_waiters(KEY, 2, ALL_BITS), "01");
    add_waiter(0, KEY, ALL_BITS);
    cr_assert_str_eq(wake_waiters(KEY, INT_MAX, ALL_BITS), "2340");
    cr_assert(waitq_is_empty(KEY));
}

Test(waitq, wakes_only_those_that_share_a_bit) {
    const uint32_t bits[] = {1, 2, 3, 4, 2, 1};
    for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
        add_waiter(i, KEY, bits[i]);
    cr_assert_str_empty(wake_waiters(KEY, INT_MAX, 8));
    cr_assert_str_eq(wake_waiters(KEY, 2, 2), "12");
    cr_assert_str_eq(wake_waiters(KEY, INT_MAX, 1), "05");
    cr_assert_str_eq(wake_waiters(KEY, INT_MAX, ALL_BITS), "34");
}

Test(waitq, a_moved_waiter_goes_last) {
    add_waiter(0, KEY, ALL_BITS);
    add_waiter(1, KEY, ALL_BITS);
    add_waiter(2, OTHER_KEY, ALL_BITS);
    cr_assert_eq(move_first_waiter(KEY, OTHER_KEY), &waiters[0]);
    cr_assert_str_eq(wake_waiters(OTHER_KEY, INT_MAX, ALL_BITS), "20");
    cr_assert_str_eq(wake_waiters(KEY, INT_MAX, ALL_BITS), "1");
}

Test(waitq, a_g_that_has_yet_to_park_is_notified_instead_of_queued) {
    add_waiter(0, KEY, ALL_BITS);
    gs[0].permit = PERMIT_ACTIVE;
    struct g_list ready = {0};
    cr_assert_eq(wake_into_list(KEY, 1, ALL_BITS, &ready), 1);
    cr_assert_eq(ready.count, 0);
    cr_assert_eq(gs[0].permit, PERMIT_NOTIFIED);
    cr_assert_not(waitq_cancel(&waiters[0]));
}

// The reference model: each waiter's key, or 0, and the round in which it was queued on that key.
static uintptr_t model_keys[WAITER_COUNT];
static uint32_t model_rounds[WAITER_COUNT];

static struct waiter *find_first_in_model(uintptr_t key, uint32_t bits) {
    struct waiter *first = NULL;
    for (size_t i = 0; i < WAITER_COUNT; i++)
        if (model_keys[i] == key && waiters[i].bits & bits &&
            (!first || model_rounds[i] < model_rounds[first - waiters]))
            first = &waiters[i];
    return first;
}

static void wake_and_compare(uintptr_t key, int max_count, uint32_t bits) {
    const char *woken = wake_waiters(key, max_count, bits);
    require((int)strlen(woken) <= max_count);
    for (; *woken; woken++, max_count--) {
        require(&waiters[*woken - '0'] == find_first_in_model(key, bits));
        model_keys[*woken - '0'] = 0;
    }
    require(!max_count || !find_first_in_model(key, bits));
}

Test(waitq, keys_in_one_bucket_are_independent) {
    uintptr_t keys[5] = {OTHER_KEY, KEY};
    for (size_t i = 2; i < ARRAY_SIZE(keys); i++)
        keys[i] = find_colliding_key(keys[i - 1]);
    for (uint32_t round = 0; round < 50000; round++) {
        uintptr_t key = keys[get_random_below(ARRAY_SIZE(keys))];
        size_t i = get_random_below(WAITER_COUNT);
        uint32_t choice = get_random_below(8);
        if (choice == 0) {
            wake_and_compare(key, 1 + (int)get_random_below(3), 1 + get_random_below(3));
        } else if (choice == 1) {
            uintptr_t from = keys[get_random_below(ARRAY_SIZE(keys))];
            struct waiter *moved = move_first_waiter(from, key);
            require(moved == find_first_in_model(from, ALL_BITS));
            if (moved) {
                model_keys[moved - waiters] = key;
                model_rounds[moved - waiters] = round;
            }
        } else if (model_keys[i] || choice == 2) {
            require(waitq_cancel(&waiters[i]) == (model_keys[i] != 0));
            model_keys[i] = 0;
        } else {
            add_waiter(i, key, 1 + get_random_below(3));
            model_keys[i] = key;
            model_rounds[i] = round;
        }
    }
}

enum { WAITING_THREAD_COUNT = 2, WAIT_COUNT = 20000 };
static _Atomic uint32_t cancelled_count, woken_count, finished_thread_count;

static void *wait_move_or_wake(void *argument) {
    size_t index = (size_t)argument;
    if (index < WAITING_THREAD_COUNT) {
        for (size_t i = 0; i < WAIT_COUNT; i++) {
            add_waiter(index, KEY, ALL_BITS);
            if (!get_random_below(200))
                sched_yield(); // lets the waker run first on a single CPU too
            cancelled_count += waitq_cancel(&waiters[index]);
        }
        finished_thread_count++;
        return NULL;
    }
    while (finished_thread_count < WAITING_THREAD_COUNT) {
        struct g_list ready = {0};
        move_first_waiter(KEY, OTHER_KEY);
        move_first_waiter(OTHER_KEY, KEY);
        move_first_waiter(KEY, OTHER_KEY);
        woken_count += (uint32_t)wake_into_list(OTHER_KEY, 1, ALL_BITS, &ready);
        if (!get_random_below(50))
            sched_yield();
    }
    return NULL;
}

Test(waitq, each_wait_is_either_cancelled_or_woken) {
    run_threads(WAITING_THREAD_COUNT + 1, wait_move_or_wake);
    cr_assert_eq(cancelled_count + woken_count, WAITING_THREAD_COUNT * WAIT_COUNT);
    cr_assert(waitq_is_empty(KEY) && waitq_is_empty(OTHER_KEY));
}

Test(waitq, is_not_empty_while_locked_or_waited_on) {
    cr_assert(waitq_is_empty(KEY));
    struct bucket *bucket = waitq_lock(KEY);
    cr_assert_not(waitq_is_empty(KEY));
    waitq_unlock(bucket);
    add_waiter(0, KEY, ALL_BITS);
    cr_assert_not(waitq_is_empty(KEY));
    cr_assert(waitq_cancel(&waiters[0]));
    cr_assert(waitq_is_empty(KEY));
}
