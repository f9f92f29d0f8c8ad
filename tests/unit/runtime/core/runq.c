// A P's run queue, and the shared queues.
#include "runtime/core/runq.h"

#include "tests/unit/support.h"

enum { G_COUNT = 20000, HALF = RING_SLOT_COUNT / 2, THIEF_COUNT = 3 };

static struct g gs[G_COUNT];
static struct runq queue, other;
static struct shared_queue shared;
static enum ring_index ring = RING_NORMAL;

static void put_range(size_t from, size_t to) {
    for (size_t i = from; i < to; i++)
        runq_put(&queue, ring, &gs[i], &shared);
}

static void expect_ring(struct runq *runq, size_t from, size_t to) {
    cr_assert_eq(runq_get_length(runq), to - from);
    for (size_t i = from; i < to; i++)
        require(runq_take(runq, ring) == &gs[i]);
    cr_assert_null(runq_take(runq, ring));
}

static void expect_list(struct g_list list, size_t from, size_t to) {
    cr_assert_eq(list.count, to - from);
    for (size_t i = from; i < to; i++)
        require(g_list_pop(&list) == &gs[i]);
    cr_assert_null(list.head);
}

Test(runq, keeps_order_up_to_a_full_ring) {
    cr_assert_not(runq_has_work(&queue));
    put_range(0, RING_SLOT_COUNT);
    cr_assert(runq_has_work(&queue));
    cr_assert_eq(shared.count, 0);
    expect_ring(&queue, 0, RING_SLOT_COUNT);
}

Test(runq, overflow_moves_the_older_half) {
    put_range(0, RING_SLOT_COUNT + 1);
    expect_list(shared_queue_take(&shared, RANK_GLOBAL_QUEUE, G_COUNT), 0, HALF);
    expect_ring(&queue, HALF, RING_SLOT_COUNT + 1);
}

Test(runq, a_full_priority_ring_overflows_to_the_normal_ring) {
    ring = RING_PRIORITY;
    put_range(0, RING_SLOT_COUNT + 1);
    cr_assert_eq(shared.count, 0);
    cr_assert_eq(runq_take(&queue, RING_NORMAL), &gs[RING_SLOT_COUNT]);
    expect_ring(&queue, 0, RING_SLOT_COUNT);
}

Test(runq, positions_may_wrap_around) {
    queue.rings[ring].head = queue.rings[ring].tail = other.rings[ring].head = other.rings[ring].tail =
        UINT32_MAX - 9;
    put_range(0, RING_SLOT_COUNT + 2);
    expect_list(shared_queue_take(&shared, RANK_GLOBAL_QUEUE, G_COUNT), 0, HALF);
    uint32_t stolen = runq_steal(&other, &queue, ring, RING_SLOT_COUNT);
    cr_assert_eq(stolen, HALF / 2 + 1);
    expect_ring(&other, HALF, HALF + stolen);
    expect_ring(&queue, HALF + stolen, RING_SLOT_COUNT + 2);
}

Test(runq, a_thief_takes_the_older_half_rounded_up) {
    for (size_t length = 0; length <= RING_SLOT_COUNT; length++) {
        size_t half = (length + 1) / 2;
        put_range(0, length);
        cr_assert_eq(runq_steal(&other, &queue, ring, RING_SLOT_COUNT), half);
        expect_ring(&other, 0, half);
        expect_ring(&queue, half, length);
    }
}

Test(runq, run_next_holds_the_latest_and_is_no_part_of_the_ring) {
    cr_assert_null(runq_put_next(&queue, &gs[0]));
    cr_assert_eq(runq_put_next(&queue, &gs[1]), &gs[0]);
    cr_assert(runq_has_work(&queue));
    cr_assert_eq(runq_steal(&other, &queue, ring, RING_SLOT_COUNT), 0);
    cr_assert_null(runq_take(&queue, ring));
    cr_assert_eq(runq_take_next(&queue), &gs[1]);
    cr_assert_null(runq_take_next(&queue));
    cr_assert_not(runq_has_work(&queue));
}

Test(runq, a_g_in_run_next_belongs_to_whoever_unparks_it) {
    gs[0].permit = PERMIT_PARKED;
    cr_assert_null(runq_put_next_parked(&queue, &gs[0]));
    cr_assert_not(g_is_waiting(&gs[0]));
    cr_assert(g_unpark(&gs[0]));
    cr_assert_null(runq_put_next(&queue, &gs[1]));
    cr_assert_eq(runq_steal_next(&queue), &gs[1]);
    cr_assert_not(g_unpark(&gs[1]));
    cr_assert_null(runq_take_next(&queue));
}

Test(shared_queue, keeps_order_across_single_and_batch_puts) {
    struct g_list batch = {0};
    shared_queue_put_all(&shared, RANK_GLOBAL_QUEUE, &batch);
    expect_list(shared_queue_take(&shared, RANK_GLOBAL_QUEUE, 1), 0, 0);
    shared_queue_put(&shared, RANK_GLOBAL_QUEUE, &gs[0]);
    for (size_t i = 1; i < 5; i++)
        g_list_push(&batch, &gs[i]);
    shared_queue_put_all(&shared, RANK_GLOBAL_QUEUE, &batch);
    expect_list(batch, 0, 0);
    shared_queue_put(&shared, RANK_GLOBAL_QUEUE, &gs[5]);

    expect_list(shared_queue_take(&shared, RANK_GLOBAL_QUEUE, 2), 0, 2);
    cr_assert_eq(shared.count, 4);
    expect_list(shared_queue_take(&shared, RANK_GLOBAL_QUEUE, G_COUNT), 2, 6);
    cr_assert_eq(shared.count, 0);
    shared_queue_put(&shared, RANK_GLOBAL_QUEUE, &gs[6]);
    expect_list(shared_queue_take(&shared, RANK_GLOBAL_QUEUE, G_COUNT), 6, 7);
}

static _Atomic uint32_t take_counts[G_COUNT];

static bool count_taken(struct g *g) {
    if (g)
        take_counts[g - gs]++;
    return g;
}

static void count_all_taken(struct g_list list) {
    while (count_taken(g_list_pop(&list))) {
    }
}

static void expect_each_taken(uint32_t expected_count) {
    count_all_taken(shared_queue_take(&shared, RANK_GLOBAL_QUEUE, G_COUNT));
    for (size_t i = 0; i < G_COUNT; i++)
        require(take_counts[i] == expected_count);
}

static struct runq queues[1 + THIEF_COUNT];
static _Atomic bool owner_is_done;

static void run_owner(struct runq *own_queue) {
    for (size_t i = 0; i < G_COUNT; i++) {
        struct g *g = get_random_below(4) ? &gs[i] : runq_put_next(own_queue, &gs[i]);
        if (g)
            runq_put(own_queue, ring, g, &shared);
        if (!get_random_below(3))
            count_taken(get_random_below(2) ? runq_take(own_queue, ring) : runq_take_next(own_queue));
        if (!get_random_below(1000))
            sched_yield(); // so that there is stealing on one core too
    }
    while (count_taken(runq_take_next(own_queue)) || count_taken(runq_take(own_queue, ring))) {
    }
    owner_is_done = true;
}

// Thieves also steal from each other.
static void run_thief(struct runq *own_queue) {
    while (!owner_is_done) {
        struct runq *victim = &queues[get_random_below(2) ? 0 : get_random_below(ARRAY_SIZE(queues))];
        if (victim != own_queue && !runq_steal(own_queue, victim, ring, RING_SLOT_COUNT) &&
            !count_taken(runq_steal_next(victim)))
            sched_yield();
        while (count_taken(runq_take(own_queue, ring))) {
        }
    }
}

static void *run_owner_or_thief(void *index) {
    (index ? run_thief : run_owner)(&queues[(size_t)index]);
    return NULL;
}

Test(runq, an_owner_and_thieves_take_each_g_once) {
    for (uint32_t round = 1; round <= 20; round++) {
        owner_is_done = false;
        run_threads(ARRAY_SIZE(queues), run_owner_or_thief);
        expect_each_taken(round);
    }
}

static void *put_and_take(void *index) {
    for (size_t i = (size_t)index; i < G_COUNT; i += 4) {
        shared_queue_put(&shared, RANK_GLOBAL_QUEUE, &gs[i]);
        count_all_taken(shared_queue_take(&shared, RANK_GLOBAL_QUEUE, get_random_below(3)));
    }
    return NULL;
}

Test(shared_queue, many_threads_take_each_g_once) {
    run_threads(4, put_and_take);
    expect_each_taken(1);
}
