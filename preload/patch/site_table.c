#include "preload/patch/site_table.h"

#include "preload/patch/address_hash.h"
#include "preload/patch/patch_lock.h"

enum {
    TABLE_BITS = 12,
    TABLE_SIZE = 1 << TABLE_BITS,
    MAX_PROBES = 64,
    MAX_OBJECT_RANGES = 32,
    COUNTER_INDEX_BITS = 10,
};

// Values of site_record.address that are not addresses.
enum { EMPTY, TOMBSTONE };

// The addresses of an object that has records. `end` is 0 if the element is unused.
struct object_range {
    atomic_uintptr_t start;
    atomic_uintptr_t end;
};

static LARGE_BSS struct site_record table[TABLE_SIZE];
static struct object_range object_ranges[MAX_OBJECT_RANGES];
static atomic_size_t object_range_count;
static _Atomic uint8_t trap_counters[1 << COUNTER_INDEX_BITS];

static struct site_record *get_probed_record(uintptr_t address, size_t probe) {
    return &table[(hash_address(address, TABLE_BITS) + probe) % TABLE_SIZE];
}

struct site_record *site_table_find(uintptr_t address) {
    // The range check avoids page faults in a table that is still empty.
    if (address <= TOMBSTONE || !site_table_may_overlap(address, address + 1))
        return NULL;
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        struct site_record *record = get_probed_record(address, probe);
        uintptr_t key = record->address;
        if (key == address)
            return record;
        if (key == EMPTY)
            break;
    }
    return NULL;
}

bool site_table_may_overlap(uintptr_t start, uintptr_t end) {
    for (size_t i = 0, count = object_range_count; i < count; i++)
        if (start < object_ranges[i].end && object_ranges[i].start < end)
            return true;
    return false;
}

bool site_table_count_trap(uintptr_t site, uint8_t threshold) {
    _Atomic uint8_t *counter = &trap_counters[hash_address(site, COUNTER_INDEX_BITS)];
    return load_relaxed(counter) >= threshold || ++*counter >= threshold;
}

static void add_object_range(uintptr_t start, uintptr_t end) {
    struct object_range *unused = NULL;
    for (size_t i = 0; i < object_range_count; i++) {
        if (object_ranges[i].start <= start && end <= object_ranges[i].end)
            return;
        if (object_ranges[i].end == 0)
            unused = &object_ranges[i];
    }
    if (!unused && object_range_count < MAX_OBJECT_RANGES)
        unused = &object_ranges[object_range_count++];
    if (unused) {
        unused->start = start;
        unused->end = end;
        return;
    }
    // A range that is too wide causes only unnecessary scans of the table.
    struct object_range *last = &object_ranges[MAX_OBJECT_RANGES - 1];
    if (start < last->start)
        last->start = start;
    if (end > last->end)
        last->end = end;
}

bool site_table_add(const struct elf_object *object, uintptr_t address, int patch_point_offset) {
    ASSERT_PATCH_LOCK_HELD();
    ASSERT(object->start <= address && address < object->end);
    struct site_record *record = site_table_find(address);
    for (size_t probe = 0; !record && probe < MAX_PROBES; probe++)
        if (get_probed_record(address, probe)->address <= TOMBSTONE)
            record = get_probed_record(address, probe);
    if (!record)
        return false;
    add_object_range(object->start, object->end);
    record->trap_count = 0;
    record->patch_point_offset = patch_point_offset;
    record->address = address;
    return true;
}

void site_table_remove_range(uintptr_t start, uintptr_t end) {
    ASSERT_PATCH_LOCK_HELD();
    for (size_t i = 0; i < TABLE_SIZE; i++) {
        uintptr_t address = table[i].address;
        if (address > TOMBSTONE && start <= address && address < end)
            table[i].address = TOMBSTONE;
    }
    for (size_t i = 0; i < object_range_count; i++)
        if (start <= object_ranges[i].start && object_ranges[i].end <= end)
            object_ranges[i].end = 0;
}
