// Draws `goro top` on the open terminal.
#pragma once

#include "preload/cli/top/sample.h"

struct top_view {
    enum sort_key sort_key;
    bool is_reversed;
    bool shows_scheduler; // instead of the threads
    long first_row;       // the scroll position
};

// The number of rows that fit between the header and the key list.
long top_screen_get_page_size(const struct top_view *view);

// Also limits `view->first_row` to the rows that exist.
void top_screen_draw(const struct top_sample *sample, struct top_view *view);
