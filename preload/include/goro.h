/* Optional control over goro from inside a program. See goro.h(3).
 *
 * No linking is needed: the library is looked up at run time, so the program also runs without it.
 * A call that fails returns -1 and sets errno, to ENOSYS if the program is on native threads. */
#ifndef GORO_H
#define GORO_H

#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fields are only ever added at the end. */
struct goro_counters {
    uint64_t size;              /* the number of bytes that the library filled; the rest are zero */
    uint64_t goroutines;        /* alive now, the main thread included */
    uint64_t goroutines_locked; /* goroutines that are locked to an M */
    uint64_t procs;
    uint64_t kernel_threads; /* all Ms, goro's service threads included */
    uint64_t kernel_threads_started;
    uint64_t steals;
    uint64_t preemptions;
    uint64_t handoffs;
    uint64_t handoff_p50_ns;
    uint64_t handoff_p99_ns;
};

/* The binary interface, for this header and for bindings to other languages. goro_request returns a result
 * or a negative errno. The numbers never change. */
enum {
    GORO_REQUEST_GET_PROCS = 1,
    GORO_REQUEST_SET_PROCS = 2,
    GORO_REQUEST_SET_MAX_THREADS = 3,
    GORO_REQUEST_LOCK_THREAD = 4,
    GORO_REQUEST_UNLOCK_THREAD = 5,
    GORO_REQUEST_READ_COUNTERS = 6
};
int goro_request(int request, int number, void *buffer) __attribute__((weak, visibility("default")));

/* In a non-PIE program the linker may bind a weak reference to null, so dlsym is the fallback. */
static __inline__ int goro_forward_(int request, int number, void *buffer) {
    static int is_absent;
    int (*entry)(int, int, void *) = goro_request;
    int result;
    if (!entry && !__atomic_load_n(&is_absent, __ATOMIC_RELAXED)) {
        static void *cached_address;
        void *address = __atomic_load_n(&cached_address, __ATOMIC_RELAXED);
        if (!address)
            address = dlsym(NULL, "goro_request");
        if (!address) {
            dlerror();
            __atomic_store_n(&is_absent, 1, __ATOMIC_RELAXED);
        }
        __atomic_store_n(&cached_address, address, __ATOMIC_RELAXED);
        memcpy(&entry, &address, sizeof entry);
    }
    result = entry ? entry(request, number, buffer) : -ENOSYS;
    if (result >= 0)
        return result;
    errno = -result;
    return -1;
}

/* The number of Ps: how many goroutines run at once. */
static __inline__ int goro_get_procs(void) {
    return goro_forward_(GORO_REQUEST_GET_PROCS, 0, NULL);
}

/* count is 1 to 1024, or 0 to follow the number of CPUs. Returns the previous number of Ps. */
static __inline__ int goro_set_procs(int count) {
    return goro_forward_(GORO_REQUEST_SET_PROCS, count, NULL);
}

/* Limits the number of Ms that goroutines share; 0 is no limit. Returns the previous limit. */
static __inline__ int goro_set_max_threads(int count) {
    return goro_forward_(GORO_REQUEST_SET_MAX_THREADS, count, NULL);
}

/* Locks the caller to a dedicated kernel thread until the matching goro_unlock_thread. Calls nest. Both
 * functions succeed without goro, since a native thread is a kernel thread. */
static __inline__ int goro_lock_thread(void) {
    return goro_forward_(GORO_REQUEST_LOCK_THREAD, 0, NULL) < 0 && errno != ENOSYS ? -1 : 0;
}

static __inline__ int goro_unlock_thread(void) {
    return goro_forward_(GORO_REQUEST_UNLOCK_THREAD, 0, NULL) < 0 && errno != ENOSYS ? -1 : 0;
}

/* On failure every field is zero. */
static __inline__ int goro_read_counters(struct goro_counters *counters) {
    memset(counters, 0, sizeof *counters);
    return goro_forward_(GORO_REQUEST_READ_COUNTERS, sizeof *counters, counters);
}

#ifdef __cplusplus
}
#endif

#endif
