// runtime/core/runq.c: an owner and two thieves on one small ring. Each G is taken exactly once.
// Every access to shared memory is a separate step.

#define RING_SLOT_COUNT 4
#define G_COUNT 6
#define THIEF_COUNT 2
#define BIT(g) (1 << (g))

byte slots[RING_SLOT_COUNT], head, tail; // Gs are numbered from 1
byte taken_mask, finished_thief_count;

inline record_take(g_id) {
    assert(g_id && !(taken_mask & BIT(g_id)));
    taken_mask = taken_mask | BIT(g_id);
    g_id = 0
}

inline spill_half() {
    atomic {
#ifdef FAULT_SPILL_WITHOUT_SWAP
        head = old_head + RING_SLOT_COUNT / 2; has_swapped = true
#else
        has_swapped = head == old_head;
        head = (has_swapped -> old_head + RING_SLOT_COUNT / 2 : head)
#endif
    }
    if
    :: has_swapped ->
        atomic {
            g = slots[old_head % RING_SLOT_COUNT]; record_take(g);
            g = slots[(old_head + 1) % RING_SLOT_COUNT]; record_take(g);
            has_swapped = false
        }
    :: else
    fi
}

inline runq_put(g_id) {
    old_head = head;
    if
    :: tail - old_head == RING_SLOT_COUNT -> spill_half()
    :: else
    fi;
#ifdef FAULT_TAIL_BEFORE_SLOT
    tail++;
    atomic { slots[(tail - 1) % RING_SLOT_COUNT] = g_id; g_id = 0; old_head = 0 }
#else
    atomic { slots[tail % RING_SLOT_COUNT] = g_id; g_id = 0; old_head = 0 }
    tail++
#endif
}

inline runq_take() {
    old_head = head;
    do
    :: old_head == tail -> break
    :: else ->
        g = slots[old_head % RING_SLOT_COUNT];
        atomic {
            if
            :: head == old_head -> head++; record_take(g); break
            :: else -> old_head = head; g = 0
            fi
        }
    od;
    old_head = 0
}

active proctype owner() {
    byte created_count, new_g, g, old_head;
    bool has_swapped;
    do
    :: atomic { created_count < G_COUNT -> created_count++; new_g = created_count }
        runq_put(new_g)
    :: runq_take()
    :: created_count == G_COUNT && finished_thief_count == THIEF_COUNT && head == tail -> break
    od;
    assert(taken_mask == BIT(G_COUNT + 1) - 2)
}

// What a thief has copied stays private until it publishes its own tail.
inline copy_slots() {
    do
    :: atomic { i < count -> stolen_gs[i] = slots[(old_head + i) % RING_SLOT_COUNT]; i++ }
    :: else -> break
    od
}

active [THIEF_COUNT] proctype thief() {
    byte old_head, count, i, stolen_gs[RING_SLOT_COUNT / 2];
    do
    :: old_head = head;
        count = tail - old_head;
        if
        :: count == 0 -> break
        :: count > RING_SLOT_COUNT -> count = 0
        :: else ->
            count = count - count / 2;
#ifndef FAULT_COPY_AFTER_SWAP
            copy_slots();
#endif
            atomic {
                if
                :: head == old_head -> head = old_head + count; break
                :: else -> i = 0; old_head = 0; count = 0; stolen_gs[0] = 0; stolen_gs[1] = 0
                fi
            }
        fi
    od;
#ifdef FAULT_COPY_AFTER_SWAP
    copy_slots();
#endif
    atomic {
        do
        :: i -> i--; record_take(stolen_gs[i])
        :: else -> break
        od;
        old_head = 0; count = 0;
        finished_thief_count++
    }
}
