// The child of a fork can create a thread although another thread of the parent was in dlopen or dlclose.
#ifdef PLUGIN
int get_value(void) {
    return 1;
}
#else
#include "check.h"
#include <dlfcn.h>

enum { MAX_FORK_COUNT = 300, MAX_DURATION_MS = 1500 };

static const char *plugin_path;
static atomic_int is_stopping;
static atomic_long cycle_count;

static void reload_plugin(long id) {
    for (; !is_stopping; cycle_count++) {
        void *plugin = dlopen(plugin_path, RTLD_NOW);
        CHECK(plugin, "dlopen failed: %s", dlerror());
        REQUIRE(dlclose(plugin) == 0);
    }
}

static void do_nothing(long id) {}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    plugin_path = argv[1];
    pthread_t thread = start_thread(reload_plugin, 0);
    WAIT_UNTIL(cycle_count > 0, "no dlopen/dlclose cycle completed");
    long deadline = get_time_ms() + MAX_DURATION_MS;
    for (int i = 0; i < MAX_FORK_COUNT && get_time_ms() < deadline; i++) {
        pid_t pid = fork_checked();
        if (!pid) {
            run_threads(1, do_nothing);
            _exit(0);
        }
        wait_for_child(pid, 0);
    }
    is_stopping = 1;
    join_thread(thread);
}
#endif
