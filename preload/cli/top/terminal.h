// The terminal, through ncurses. Its header cannot be combined with the runtime's, since both declare
// `trace`.
#pragma once

#include <stdbool.h>

// Returns false unless stdin and stdout are a terminal that can position its cursor.
bool terminal_open(void);
void terminal_close(void);

int terminal_get_width(void);
int terminal_get_height(void);

enum text_style { STYLE_NORMAL, STYLE_BOLD, STYLE_REVERSE };

// A frame is terminal_erase, any number of terminal_draw_text, and terminal_refresh.
void terminal_erase(void);
void terminal_refresh(void);

// Draws the first line of `text`, padded or clipped to `width` columns.
void terminal_draw_text(int y, int x, int width, enum text_style style, const char *text);

// Other keys are their ASCII characters.
enum terminal_key {
    TERMINAL_TIMEOUT = 128,
    TERMINAL_HANGUP,
    TERMINAL_OTHER, // includes a change of size
    TERMINAL_UP,
    TERMINAL_DOWN,
    TERMINAL_PAGE_UP,
    TERMINAL_PAGE_DOWN,
    TERMINAL_HOME,
    TERMINAL_END,
};
int terminal_read_key(int timeout_ms);
