// Limits and properties of the plans that plan.c makes; rewriter.h defines the terms.
//
// A relay is either a nop, which starts with a short jump to its own end, or a relocatable instruction, which
// starts with a near jump to a copy of it. Patched code decodes as jumps and one-byte nops, which no plan
// replaces, so the planner needs no record of earlier patches.
#pragma once

#include "preload/patch/rewriter.h"
#include "preload/patch/x86_64/decode.h"

enum { PLAN_MAX_COPY_SIZE = 62 }; // bytes from the patch point to the site

static inline bool is_nop_relay(const struct replacement *relay) {
    return relay->jump_size == SHORT_JUMP_SIZE;
}
