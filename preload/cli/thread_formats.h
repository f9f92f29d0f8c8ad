// The totals of the sorted thread table, in each format of `goro stats --threads`.
#pragma once

#include "preload/inspect/metrics.h"

void threads_write_text(struct output *out);

// Writes a comma and the member "threads".
void threads_write_json_member(struct output *out);

void threads_write_metrics(struct metrics_writer *writer);
