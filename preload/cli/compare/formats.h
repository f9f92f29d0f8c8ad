// The output of `goro compare`.
#pragma once

#include "preload/cli/compare/verdict.h"
#include "preload/inspect/output.h"

void comparison_write_text(struct output *out, const struct comparison *comparison);
void comparison_write_json(struct output *out, const struct comparison *comparison);
