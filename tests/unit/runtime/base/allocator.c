// Pools, and the heap, which has a pool for each size class.
#include "runtime/base/allocator.h"

#include <string.h>

#include "tests/unit/support.h"

static struct pool pool;

static bool is_filled(const uint8_t *bytes, size_t size, uint8_t value) {
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != value)
            return false;
    return true;
}

Test(pool, new_objects_are_zero_aligned_and_disjoint) {
    const size_t sizes[] = {8, 64, 65, 3000, 100000};
    for (const size_t *size = sizes; size < sizes + ARRAY_SIZE(sizes); size++) {
        pool = (struct pool){0};
        uint8_t *objects[50];
        for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
            objects[i] = pool_alloc(&pool, *size);
            require(objects[i] && (uintptr_t)objects[i] % 64 == 0 && is_filled(objects[i], *size, 0));
            memset(objects[i], (int)i + 1, *size);
        }
        for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
            require(is_filled(objects[i], *size, (uint8_t)(i + 1)));
    }
}

// Reuse is deterministic only on one CPU, since each has its own shard.
static void pin_to_cpu(int cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    require(sched_setaffinity(0, sizeof set, &set) == 0);
}

Test(pool, a_reused_object_keeps_all_but_its_first_word) {
    pin_to_cpu(sched_getcpu());
    uint8_t *object = memset(pool_alloc(&pool, 100), 7, 100);
    pool_free(&pool, object);
    cr_assert_eq(pool_alloc(&pool, 100), object);
    cr_assert(is_filled(object + 8, 92, 7));
    cr_assert_neq(pool_alloc(&pool, 100), object);
}

Test(pool, recovers_from_mmap_failure) {
    sys_guard = fail_mmap;
    cr_assert_null(pool_alloc(&pool, 64));
    cr_assert_null(heap_alloc(64));
    sys_guard = NULL;
    cr_assert_not_null(pool_alloc(&pool, 64));
    cr_assert_not_null(heap_alloc(64));
}

Test(pool, frees_without_shards_if_they_cannot_be_mapped) {
    void *object = pool_alloc(&pool, 64);
    sys_guard = fail_mmap;
    pool_free(&pool, object);
    cr_assert_eq(pool_alloc(&pool, 64), object);
}

#ifdef GORO_CHECKS
Test(pool, steady_state_does_not_take_the_shared_lock) {
    pin_to_cpu(sched_getcpu());
    pool_free(&pool, pool_alloc(&pool, 64));
    uint64_t initial_count = goro_lock_acquisition_counts[RANK_POOL];
    for (int round = 0; round < 1000; round++)
        pool_free(&pool, pool_alloc(&pool, 64));
    cr_assert_eq(goro_lock_acquisition_counts[RANK_POOL], initial_count);
}

static void get_two_cpus(int cpus[2]) {
    cpu_set_t set;
    cr_assert_eq(sched_getaffinity(0, sizeof set, &set), 0);
    if (CPU_COUNT(&set) < 2)
        cr_skip_test("needs 2 CPUs");
    for (int cpu = 0, count = 0; count < 2; cpu++)
        if (CPU_ISSET(cpu, &set))
            cpus[count++] = cpu;
}

Test(pool, memory_is_bounded_if_one_cpu_allocates_and_another_frees) {
    int cpus[2];
    void *objects[200];
    get_two_cpus(cpus);
    const char *first_object = pool_alloc(&pool, 64);
    for (int round = 0; round < 20; round++) {
        pin_to_cpu(cpus[0]);
        for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
            objects[i] = pool_alloc(&pool, 64);
        pin_to_cpu(cpus[1]);
        for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
            pool_free(&pool, objects[i]);
    }
    cr_assert_leq((size_t)(pool.unused_start - first_object), 2 * ARRAY_SIZE(objects) * 64);
}

Test(pool, uses_the_shard_of_another_cpu_if_mmap_fails) {
    enum { OBJECT_BYTES = 1 << 20 }; // larger than a chunk, so that each new object needs an mmap
    int cpus[2];
    get_two_cpus(cpus);
    pin_to_cpu(cpus[0]);
    void *object = pool_alloc(&pool, OBJECT_BYTES);
    pool_free(&pool, object);
    pin_to_cpu(cpus[1]);
    sys_guard = fail_mmap;
    cr_assert_eq(pool_alloc(&pool, OBJECT_BYTES), object);
}
#endif

static _Atomic uint32_t error_count;

static void *allocate_and_free(void *index) {
    uint8_t *blocks[32] = {0};
    size_t sizes[ARRAY_SIZE(blocks)];
    for (int round = 0; round < 3000; round++) {
        size_t i = get_random_below(ARRAY_SIZE(blocks));
        uint8_t fill_byte = (uint8_t)((size_t)index * ARRAY_SIZE(blocks) + i);
        if (blocks[i]) {
            error_count += !is_filled(blocks[i], sizes[i], fill_byte);
            heap_free(blocks[i], sizes[i]);
        }
        size_t size_near_class_boundary = (2U << get_random_below(14)) + get_random_below(3) - 1;
        sizes[i] = MIN(size_near_class_boundary, HEAP_MAX_BYTES);
        blocks[i] = memset(heap_alloc(sizes[i]), fill_byte, sizes[i]);
        error_count += (uintptr_t)blocks[i] % 64 != 0;
    }
    return NULL;
}

Test(heap, blocks_of_every_class_are_disjoint_across_threads) {
    run_threads(4, allocate_and_free);
    cr_assert_eq(error_count, 0);
}

Test(heap, a_block_is_reused_within_its_class) {
    pin_to_cpu(sched_getcpu());
    void *block = heap_alloc(65);
    heap_free(block, 65);
    cr_assert_neq(heap_alloc(64), block);
    cr_assert_neq(heap_alloc(129), block);
    cr_assert_eq(heap_alloc(128), block);
}
