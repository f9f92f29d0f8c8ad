// A library to preload. It enables MDWE after the first thread has been created and joined.
#include "mdwe.h"

static void do_nothing(long id) {}

__attribute__((constructor)) static void on_load(void) {
    join_thread(start_thread(do_nothing, 0));
    forbid_writable_code();
}
