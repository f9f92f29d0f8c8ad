#include "preload/cli/top/terminal.h"

#include <curses.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

bool terminal_open(void) {
    setlocale(LC_CTYPE, "");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !newterm(NULL, stdout, stdin))
        return false;
    if (!tigetstr("cup")) {
        endwin();
        return false;
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    return true;
}

void terminal_close(void) {
    endwin();
}

int terminal_get_width(void) {
    return COLS;
}

int terminal_get_height(void) {
    return LINES;
}

void terminal_erase(void) {
    erase();
}

void terminal_refresh(void) {
    refresh();
}

// The subwindow clips the text, however wide its characters are.
void terminal_draw_text(int y, int x, int width, enum text_style style, const char *text) {
    static const attr_t attributes[] = {
        [STYLE_NORMAL] = A_NORMAL, [STYLE_BOLD] = A_BOLD, [STYLE_REVERSE] = A_REVERSE};
    WINDOW *cell = x < COLS ? derwin(stdscr, 1, width < COLS - x ? width : COLS - x, y, x) : NULL;
    if (!cell)
        return;
    wbkgd(cell, attributes[style] | ' ');
    waddnstr(cell, text, (int)strcspn(text, "\n"));
    delwin(cell);
}

int terminal_read_key(int timeout_ms) {
    static const int keys[][2] = {{ERR, TERMINAL_TIMEOUT},         {KEY_UP, TERMINAL_UP},
                                  {KEY_DOWN, TERMINAL_DOWN},       {KEY_PPAGE, TERMINAL_PAGE_UP},
                                  {KEY_NPAGE, TERMINAL_PAGE_DOWN}, {KEY_HOME, TERMINAL_HOME},
                                  {KEY_END, TERMINAL_END}};
    timeout(timeout_ms);
    int key = getch();
    if (!isatty(STDIN_FILENO))
        return TERMINAL_HANGUP;
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (key == keys[i][0])
            return keys[i][1];
    return key > 0 && key < TERMINAL_TIMEOUT ? key : TERMINAL_OTHER;
}
