// Hand-off latency: the time from a thread entering a syscall that blocks in the kernel until a runnable peer
// thread runs. The two must compete for a CPU or a P: run with one of them, or with others=busy, which starts
// cpus - 1 CPU-bound threads.
//
//   scenario=back-to-back     every call blocks
//            after-computing  30 ms of computation precede each call
//            rare             200 non-blocking calls precede each blocking call
//            never            no call blocks; reports the time per call while the peer is runnable
//
// For futex, flock and waitpid, the peer unblocks the caller after block_us, and "resume" is the time from
// then until the caller runs. During that time the peer is blocked (peer=idle) or spins (peer=busy).
#include "bench.h"
#include "handoff_calls.h"

#include <sched.h>

#define MAX_SAMPLES 100000
#define WARMUP_CALL_COUNT 3
#define BATCH_SIZE 200
#define COMPUTE_NS (30 * MS)

enum scenario { BACK_TO_BACK, AFTER_COMPUTING, RARE, NEVER };

static const struct blocking_call *call;
static long block_ns;
static bool is_peer_busy;
static sem_t sample_requested, sample_finished;
static atomic_bool has_entered, has_returned;
static long peer_start_ns, release_ns;
static bool has_overlapped;

static void *run_peer(void *unused) {
    (void)unused;
    for (;;) {
        CHECK(sem_wait(&sample_requested) == 0);
        // The wake-up may have preempted the caller before it entered the call.
        while (!has_entered)
            sched_yield();
        peer_start_ns = get_time_ns();
        has_overlapped = !has_returned;
        if (call->release) {
            sleep_for(block_ns);
            release_ns = get_time_ns();
            call->release();
            while (is_peer_busy && !has_returned)
                continue;
        }
        CHECK(sem_post(&sample_finished) == 0);
    }
    return NULL;
}

static void run_nonblocking_batch(void) {
    for (int i = 0; i < BATCH_SIZE; i++)
        call->enter();
}

struct sample {
    long handoff_ns, resume_ns;
};

static struct sample take_sample(enum scenario scenario) {
    if (scenario == RARE)
        run_nonblocking_batch();
    call->arm();
    if (scenario == AFTER_COMPUTING)
        spin_for(COMPUTE_NS);
    has_entered = has_returned = false;
    CHECK(sem_post(&sample_requested) == 0);

    long start_ns = get_time_ns();
    has_entered = true;
    call->enter();
    long end_ns = get_time_ns();
    has_returned = true;

    CHECK(sem_wait(&sample_finished) == 0);
    CHECK(!call->release || (has_overlapped && end_ns >= release_ns));
    return (struct sample){peer_start_ns - start_ns, end_ns - release_ns};
}

static void measure_blocking(enum scenario scenario, long duration_ms) {
    static long handoff_ns[MAX_SAMPLES], resume_ns[MAX_SAMPLES];
    long count = 0, overlap_count = 0;
    for (long end_ns = get_time_ns() + duration_ms * MS;
         count == 0 || (count < MAX_SAMPLES && get_time_ns() < end_ns); count++) {
        struct sample sample = take_sample(scenario);
        handoff_ns[count] = sample.handoff_ns;
        resume_ns[count] = sample.resume_ns;
        overlap_count += has_overlapped;
    }
    report_samples("handoff", handoff_ns, count);
    if (call->release)
        report_samples("resume", resume_ns, count);
    // Disk I/O can complete before the peer runs.
    report_metric("overlapped", 100 * (double)overlap_count / (double)count, "%");
}

// The median over batches of calls excludes the time slices of the peer.
static void measure_nonblocking(long duration_ms) {
    static long batch_ns[MAX_SAMPLES];
    long count = 0;
    has_entered = false;
    CHECK(sem_post(&sample_requested) == 0);
    for (long end_ns = get_time_ns() + duration_ms * MS;
         count == 0 || (count < MAX_SAMPLES && get_time_ns() < end_ns); count++) {
        long start_ns = get_time_ns();
        run_nonblocking_batch();
        batch_ns[count] = get_time_ns() - start_ns;
    }
    long median_ns = get_median(batch_ns, count);
    report_metric("call", (double)median_ns / BATCH_SIZE, "ns");
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    call = &calls[get_choice_option("call", call_names)];
    enum scenario scenario = (enum scenario)get_choice_option(
        "scenario", (const char *[]){"back-to-back", "after-computing", "rare", "never", NULL});
    is_peer_busy = get_choice_option("peer", (const char *[]){"idle", "busy", NULL});
    long duration_ms = get_integer_option("ms", 1000, 1);
    bool are_others_busy = get_choice_option("others", (const char *[]){"idle", "busy", NULL});
    long cpu_count = get_cpu_count_option();
    // The default is long enough for the caller to be asleep in the kernel.
    block_ns = get_integer_option("block_us", 200, 1) * US;
    end_options();
    if (scenario >= RARE && !call->has_nonblocking_form)
        skip_workload("this scenario needs a call with a non-blocking form: futex, flock or read");

    CHECK(sem_init(&sample_requested, 0, 0) == 0 && sem_init(&sample_finished, 0, 0) == 0);
    call->initialize();
    start_thread(run_peer, 0);
    if (are_others_busy)
        start_compute_threads(cpu_count - 1);
    for (int i = 0; i < WARMUP_CALL_COUNT; i++)
        take_sample(BACK_TO_BACK);
    if (scenario == NEVER)
        measure_nonblocking(duration_ms);
    else
        measure_blocking(scenario, duration_ms);
}
