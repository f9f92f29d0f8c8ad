#include "runtime/core/g.h"

#include "runtime/base/chaos.h"

bool g_unpark(struct g *g) {
    chaos_inject_delay();
    uint8_t permit = PERMIT_PARKED;
    while (!compare_swap(&g->permit, &permit, permit == PERMIT_PARKED ? PERMIT_ACTIVE : PERMIT_NOTIFIED)) {
    }
    return permit == PERMIT_PARKED;
}
