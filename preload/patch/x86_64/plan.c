// Chooses the patch point and the relays for a site. It has no side effects.
#include "preload/patch/x86_64/plan.h"

#include "preload/patch/x86_64/disassembly.h"

// The cost of a relay. Relocating an instruction adds two near jumps to code that may not reach the site.
enum { NOP_COST = 1, RELOCATION_COST = 4, NO_ROUTE = UINT8_MAX };

// The smallest relay is a nop with the size of two short jumps.
enum { MAX_CANDIDATES = DISASSEMBLY_SIZE / (2 * SHORT_JUMP_SIZE) };

// A possible relay, and the cheapest chain of relays found from it to one that can hold a near jump.
struct candidate {
    struct replacement relay;
    uint8_t cost;
    uint8_t relay_count;
    const struct candidate *next;
};

struct routes {
    size_t count;
    struct candidate candidates[MAX_CANDIDATES];
};

static bool is_copyable(const struct disassembled_instruction *instruction) {
    return instruction->kind == INSTRUCTION_RELOCATABLE || instruction->kind == INSTRUCTION_NOP;
}

// Returns false if the jump does not fit in the instruction, or would cross a cache line and so need two
// stores.
static bool init_replacement(const struct disassembly *disassembly, size_t index, uint8_t jump_size,
                             struct replacement *result) {
    const struct disassembled_instruction *instruction = &disassembly->instructions[index];
    *result = (struct replacement){disassembly->base + instruction->offset, instruction->size, jump_size};
    return jump_size <= result->size && result->address % CACHE_LINE_SIZE + jump_size <= CACHE_LINE_SIZE;
}

static bool is_in_short_jump_range(uintptr_t jump_address, uintptr_t target) {
    intptr_t displacement = (intptr_t)(target - jump_address - SHORT_JUMP_SIZE);
    return displacement >= INT8_MIN && displacement <= INT8_MAX;
}

static uint8_t get_relay_cost(const struct replacement *relay) {
    return is_nop_relay(relay) ? NOP_COST : RELOCATION_COST;
}

static void list_candidates(const struct disassembly *disassembly, struct routes *routes) {
    routes->count = 0;
    for (size_t i = 0; i < disassembly->count; i++) {
        const struct disassembled_instruction *instruction = &disassembly->instructions[i];
        bool is_nop = instruction->kind == INSTRUCTION_NOP;
        if (!is_nop && !(instruction->kind == INSTRUCTION_RELOCATABLE && instruction->is_reachable))
            continue;
        struct replacement relay;
        if (!init_replacement(disassembly, i, is_nop ? SHORT_JUMP_SIZE : NEAR_JUMP_SIZE, &relay))
            continue;
        int free_size = relay.size - relay.jump_size;
        if (free_size >= SHORT_JUMP_SIZE)
            routes->candidates[routes->count++] = (struct candidate){
                .relay = relay,
                .cost = free_size >= NEAR_JUMP_SIZE ? get_relay_cost(&relay) : NO_ROUTE,
                .relay_count = 1,
            };
    }
}

// Returns the cheapest candidate in range of a short jump at `jump_address`, or NULL.
static const struct candidate *find_best_relay(const struct routes *routes, uintptr_t jump_address,
                                               unsigned max_relay_count) {
    const struct candidate *best = NULL;
    for (size_t i = 0; i < routes->count; i++) {
        const struct candidate *candidate = &routes->candidates[i];
        if (candidate->cost < (best ? best->cost : NO_ROUTE) && candidate->relay_count <= max_relay_count &&
            is_in_short_jump_range(jump_address, get_relay_jump_address(&candidate->relay)))
            best = candidate;
    }
    return best;
}

// Each iteration finds the routes with one more relay. A route never changes once found, so none has a cycle.
static void find_routes(const struct disassembly *disassembly, struct routes *routes) {
    list_candidates(disassembly, routes);
    for (unsigned relay_count = 1; relay_count < PLAN_MAX_RELAYS; relay_count++) {
        for (size_t i = 0; i < routes->count; i++) {
            struct candidate *candidate = &routes->candidates[i];
            if (candidate->cost != NO_ROUTE)
                continue;
            candidate->next = find_best_relay(routes, get_relay_jump_address(&candidate->relay), relay_count);
            if (candidate->next) {
                candidate->cost = (uint8_t)(candidate->next->cost + get_relay_cost(&candidate->relay));
                candidate->relay_count = (uint8_t)(candidate->next->relay_count + 1);
            }
        }
    }
}

// Returns the index of the first instruction of the straight-line code that ends at the site.
static size_t find_straight_line_start(const struct disassembly *disassembly, bool ignore_branch_targets) {
    const struct disassembled_instruction *instructions = disassembly->instructions;
    size_t first_index = disassembly->site_index;
    while (first_index > 0 && (ignore_branch_targets || !instructions[first_index].is_branch_target) &&
           is_copyable(&instructions[first_index - 1]) &&
           instructions[disassembly->site_index].offset - instructions[first_index - 1].offset <=
               PLAN_MAX_COPY_SIZE)
        first_index--;
    return first_index;
}

static bool plan_near_jump(const struct disassembly *disassembly, size_t first_index, struct plan *plan) {
    plan->relay_count = 0;
    for (size_t i = disassembly->site_index; i > first_index; i--)
        if (init_replacement(disassembly, i - 1, NEAR_JUMP_SIZE, &plan->patch_point))
            return true;
    return false;
}

static bool plan_short_jump(const struct disassembly *disassembly, const struct routes *routes, size_t index,
                            struct plan *plan) {
    if (!init_replacement(disassembly, index, SHORT_JUMP_SIZE, &plan->patch_point))
        return false;
    plan->relay_count = 0;
    for (const struct candidate *candidate =
             find_best_relay(routes, plan->patch_point.address, PLAN_MAX_RELAYS);
         candidate; candidate = candidate->next) {
        if (candidate->relay.address == plan->patch_point.address)
            return false;
        plan->relays[plan->relay_count++] = candidate->relay;
    }
    return plan->relay_count > 0;
}

// The site itself is the last choice of patch point: a thread that is blocked in a trampoline's syscall
// cannot unwind.
static bool plan_with_relays(const struct disassembly *disassembly, size_t first_index, struct plan *plan) {
    struct routes routes;
    find_routes(disassembly, &routes);
    for (size_t i = disassembly->site_index; i > first_index; i--)
        if (plan_short_jump(disassembly, &routes, i - 1, plan))
            return true;
    return plan_short_jump(disassembly, &routes, disassembly->site_index, plan);
}

bool rewriter_plan_site(const struct function_window *window, uintptr_t site, struct plan *plan) {
    struct disassembly disassembly;
    if (!disassemble_site(&window->containing, site, &disassembly))
        return false;

    plan->site = site;
    size_t first_index = find_straight_line_start(&disassembly, false);
    if (plan_near_jump(&disassembly, first_index, plan) || plan_with_relays(&disassembly, first_index, plan))
        return true;

    disassemble_adjacent_function(&window->previous, &disassembly);
    disassemble_adjacent_function(&window->next, &disassembly);
    if (plan_with_relays(&disassembly, first_index, plan))
        return true;

    // Patch the fall-through path only. Branches to a target after the patch point will still trap.
    return plan_near_jump(&disassembly, find_straight_line_start(&disassembly, true), plan);
}
