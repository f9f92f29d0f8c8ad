// The output formats of the profile, whose symbols must have been resolved.
#pragma once

#include "preload/cli/profile/profile.h"

void profile_write_pprof(struct output *out);
void profile_write_folded(struct output *out);
void profile_write_flame_graph(struct output *out);
void profile_write_top_entries(struct output *out);
