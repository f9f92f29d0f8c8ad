"""The workloads and their floors. To add a benchmark, add a program and an entry here.

Result files refer to workloads and metrics by name, so an existing name must keep its meaning.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from .model import (
    EPOLL,
    GO,
    GORO,
    MS,
    NATIVE,
    US,
    ApplicationFloor,
    CorePolicy,
    Floor,
    MaxCost,
    MaxMultiple,
    MaxValue,
    MinRatio,
    MinValue,
    Row,
    Workload,
)

BENCH_DIRECTORY = Path(__file__).resolve().parents[1]
SCRIPT_DIRECTORY = BENCH_DIRECTORY.parent / "tests" / "apps"

GROUP_TITLES = {
    "switch": "Creating and switching",
    "handoff": "Hand-off latency, with one P unless stated",
    "server": "Thread-per-connection server, in requests per server CPU-second",
    "scale": "Scale",
    "overhead": "Synchronization, syscalls and processes",
    "scheduling": "Scheduling under load",
    "scheduling-one-p": "Scheduling with GORO_MAXPROCS=1, against native threads on one CPU",
    "scheduling-one-cpu": "Scheduling on one CPU",
    "patterns": "Concurrency patterns",
    "apps": "Applications",
}
# The extended set of applications has its own geometric mean. Its scripts run only on all selected cores.
EXTENDED_APPLICATIONS = (
    "chromium",
    "erlang",
    "ffmpeg",
    "gstreamer",
    "gunicorn",
    "haproxy",
    "mold",
    "mongodb",
    "qemu-img",
    "rocksdb",
    "tomcat",
    "zeromq",
)
MIN_EXTENDED_GEOMETRIC_MEAN = 1.25

RUNTIMES_WITH_GO = (NATIVE, GO, GORO)
P99_LATENCY_ROW = Row("  latency: p99", "latency.p99", is_optional=True)
THREAD_COUNT_ROW = Row("  threads reached", "threads")


def define_workload(
    name: str, group: str, title: str, program: str, metric: str, *floors: Floor, **options: int | str
) -> Workload:
    """Returns a workload with one row and default settings."""
    return Workload(name, group, program, (Row(title, metric, floors),), options)


def define_switch_workloads() -> Iterator[Workload]:
    def define(name: str, title: str, program: str, min_go_ratio: float, **options: int) -> Workload:
        metric = "create" if program == "create" else "switch"
        workload = define_workload(
            name, "switch", title, program, metric, MinRatio(GO, min_go_ratio), **options
        )
        return replace(workload, runtimes=RUNTIMES_WITH_GO)

    yield define("create", "create + join, one at a time", "create", 1.6)
    yield define("create-batch", "create + join, 1,000 at a time", "create", 0.8, batch=1000)
    yield define("condvar", "condvar ping-pong", "condvar", 1.6)
    yield define("semaphore", "semaphore ping-pong (Go: channel)", "semaphore", 2)
    yield define("ring", "semaphore ring of 1,000", "semaphore", 2, threads=1000)
    yield replace(define("yield", "yield, on one core", "yield", 2), core_policy=CorePolicy.ONE)
    yield define("pipe", "pipe ping-pong", "pipe", 2)


def define_handoff_workloads() -> Iterator[Workload]:
    def define(
        call: str, suffix: str, rows: Sequence[Row], duration_ms: int = 300, **options: int | str
    ) -> Workload:
        return Workload(
            f"handoff-{call}{suffix}",
            "handoff",
            "handoff",
            tuple(rows),
            {"call": call, **options},
            runtimes=RUNTIMES_WITH_GO,
            core_policy=CorePolicy.ONE_P,
            duration_ms=duration_ms,
            in_quick_pass=call == "futex",
        )

    def make_latency_rows(title: str, p50: tuple[Floor, ...] = (), p99: tuple[Floor, ...] = ()) -> list[Row]:
        return [
            Row(f"{title}: p50", "handoff.p50", p50),
            Row("  p99", "handoff.p99", p99),
            Row("  max", "handoff.max"),
        ]

    rows = [Row("bare futex wake on the same core, after 2 ms: p50", "wake.p50"), Row("  p99", "wake.p99")]
    bare_wake = Workload(
        "handoff-limit",
        "handoff",
        "futex_wake",
        tuple(rows),
        {"block_us": 2000},
        runtimes=(NATIVE,),
        core_policy=CorePolicy.ONE,
        duration_ms=600,
    )
    yield bare_wake

    near_bare_wake = MaxMultiple(1.5, bare_wake.name, "wake.p50", NATIVE)
    resume_row = Row("  getting an idle P back: p50", "resume.p50", (MinRatio(GO, 1),))
    for call, title in [("futex", "shared futex"), ("flock", "flock"), ("waitpid", "waitpid")]:
        yield define(call, "", [*make_latency_rows(f"{title}, back to back"), resume_row])
        rows = make_latency_rows(
            f"{title}, blocking for 2 ms", (MinRatio(GO, 3), near_bare_wake), (MinRatio(GO, 3),)
        )
        yield define(call, "-2ms", [*rows, resume_row], 600, block_us=2000)
        rows = make_latency_rows(f"{title}, blocking for 2 ms, default settings with every P busy")
        saturated = define(call, "-saturated", rows, 600, block_us=2000, others="busy")
        yield replace(saturated, core_policy=CorePolicy.ALL)
        rows = make_latency_rows(f"{title}, after 30 ms of computing", (MinRatio(GO, 300),))
        yield define(call, "-computing", rows, 700, scenario="after-computing")

    # These have no floors: fast disk I/O completes before Go hands off, so Go's value is the disk's latency.
    for call, title in [("fsync", "fsync"), ("read", "uncached read")]:
        overlap_row = Row("  calls during which the next thread ran", "overlapped")
        yield define(call, "", [*make_latency_rows(f"{title}, back to back"), overlap_row])
        rows = make_latency_rows(f"{title}, after 30 ms of computing")
        yield define(call, "-computing", rows, 700, scenario="after-computing")

    for call, title in [("futex", "shared futex"), ("flock", "flock"), ("read", "read")]:
        yield define(call, "-rare", make_latency_rows(f"{title} that rarely blocks"), scenario="rare")
        yield define(
            call, "-never", [Row(f"{title} that doesn't block: cost", "call")], 150, scenario="never"
        )

    rows = [Row("getting a busy P back: p50", "resume.p50"), Row("  p99", "resume.p99")]
    yield define("futex", "-busy", rows, 500, peer="busy")


def define_server_workloads() -> Iterator[Workload]:
    floors = (MinRatio(GO, 1.2), MinRatio(EPOLL, 0.9))
    for name, connection_count, duration_ms in [("server-1k", 1000, 600), ("server-10k", 10000, 1000)]:
        yield Workload(
            name,
            "server",
            "server",
            (Row(f"{connection_count:,} connections", "efficiency", floors), P99_LATENCY_ROW),
            {"connections": connection_count},
            runtimes=(NATIVE, EPOLL, GO, GORO),
            duration_ms=duration_ms,
            time_limit_s=90,
            in_quick_pass=connection_count == 1000,
        )


def define_scale_workloads() -> Iterator[Workload]:
    def define(
        name: str, program: str, thread_count: int, *rows: Row, duration_ms: int | None = None
    ) -> Workload:
        return Workload(
            f"scale-{name}",
            "scale",
            program,
            rows,
            {"threads": thread_count},
            duration_ms=duration_ms,
            round_count=3,
            in_quick_pass=name.startswith("create"),
        )

    for name, title, program, metric, duration_ms in [
        ("create", "creation", "waiters", "create", None),
        ("wake", "wake-up", "semaphore", "switch", 300),
        ("timer", "timer, in CPU time", "sleepers", "timer", 400),
        ("poll", "wake-up by descriptor", "poll_ring", "switch", 300),
    ]:
        yield define(
            f"{name}-10k", program, 10_000, Row(f"{title}, 10,000 threads", metric), duration_ms=duration_ms
        )
        rows = [Row(f"{title}, 100,000 threads", metric), THREAD_COUNT_ROW]
        if name == "timer":
            rows.append(Row("  lateness: p99", "lateness.p99"))
        yield define(f"{name}-100k", program, 100_000, *rows, duration_ms=duration_ms)

    yield define(
        "cancel-30k", "cancel", 30_000, Row("cancel + join, 30,000 threads", "cancel"), THREAD_COUNT_ROW
    )
    row = Row(
        "cancel + join, 300,000 threads", "cancel", (MaxMultiple(1.25, "scale-cancel-30k", "cancel", GORO),)
    )
    yield replace(define("cancel-300k", "cancel", 300_000, row), runtimes=(GORO,), time_limit_s=60)

    for state, title, thread_count, floor in [
        ("blocked", "waiting", 20_000, MaxValue(8, limit_per_core=1)),
        ("cpu-bound", "CPU-bound", 1000, MaxValue(8, limit_per_core=16)),
    ]:
        row = Row(f"kernel threads for {thread_count:,} {title} threads", "kernel_threads", (floor,))
        workload = define(f"kernel-threads-{state}", "kernel_threads", thread_count, row, duration_ms=500)
        yield replace(workload, options=workload.options | {"state": state}, runtimes=(GORO,))

    for name, thread_count in [("memory-100k", 100_000), ("million", 1_000_000)]:
        rows = [
            Row(f"{thread_count:,} waiting threads: memory each", "memory", (MaxValue(12.5),)),
            Row("  of which page tables", "page_tables", is_optional=True),
            replace(THREAD_COUNT_ROW, floors=(MinValue(thread_count),)),
        ]
        workload = define(name, "waiters", thread_count, *rows)
        yield replace(workload, runtimes=RUNTIMES_WITH_GO, core_policy=CorePolicy.ALL, round_count=1)


def define_overhead_workloads() -> Iterator[Workload]:
    def define(
        name: str, title: str, program: str, metric: str, *floors: Floor, **options: int | str
    ) -> Workload:
        return define_workload(name, "overhead", title, program, metric, *floors, **options)

    workload = define("idle", "wake-ups of an idle process", "idle", "wakeups")
    yield replace(workload, core_policy=CorePolicy.ALL, duration_ms=1500, round_count=1)
    workload = define("sleep", "1 ms sleep among spinners: p99 lateness", "sleep_latency", "lateness.p99")
    yield replace(workload, duration_ms=800)
    workload = define("wake", "start of a thread woken beside an idle core", "wake_latency", "latency.p50")
    yield replace(workload, core_policy=CorePolicy.ALL)
    yield define("mutex", "uncontended mutex", "mutex", "lock")
    yield define("mutex-contended", "contended mutex, 16 threads", "mutex", "lock", threads=16)
    title = "mutex held for 100 ns, 16 threads"
    yield define("mutex-100ns", title, "mutex", "lock", MinRatio(NATIVE, 1), threads=16, work_ns=100)
    yield define("barrier", "barrier of 32 threads", "barrier", "meeting")
    yield define("rwlock", "rwlock, 16 threads, 10% writes", "rwlock", "lock")
    yield define("broadcast", "broadcast to 64 threads", "broadcast", "broadcast")
    yield define("timed-wait", "condvar ping-pong with timeouts", "condvar", "switch", wait="timed")
    yield define("timeout", "lateness of a 500 us timeout", "timeout", "lateness.p50")
    for target, title in [("self", "oneself"), ("thread", "a waiting thread"), ("process", "the process")]:
        yield define(f"signal-{target}", f"signal to {title}", "signal", "signal", target=target)

    syscall_floor = MinRatio(NATIVE, 0.92)
    for mode in ("cached-read", "cached-write", "uncached-read", "synced-write"):
        title = f"{mode.replace('-', ' ')} of 4 KiB, 8 threads"
        floors = [syscall_floor] if mode in ("cached-read", "synced-write") else []
        yield define(f"file-{mode}", title, "file_io", "block", *floors, mode=mode)
    title = "write + fdatasync, one thread"
    yield define(
        "syscall-fdatasync", title, "file_io", "block", syscall_floor, mode="synced-write", threads=1
    )
    for call, title in [("open", "open + fstat + close"), ("mmap", "mmap + munmap")]:
        yield define(f"syscall-{call}", title, "syscalls", "sequence", syscall_floor, call=call)

    fork_floor = MinRatio(NATIVE, 0.85)
    for call in ("fork", "vfork"):
        yield define(call, f"{call} + wait, 16 threads", "fork", "fork", fork_floor, call=call)
        title = f"{call} + wait, from 8 threads at once"
        yield define(f"{call}-8", title, "fork", "fork", fork_floor, call=call, callers=8)
    workload = define("activation", "activation (the first create + join)", "first_thread", "first")
    yield replace(workload, duration_ms=None, round_count=25)
    yield define("exec", "running a process with no threads", "exec", "exec", MaxCost(((1, 0.15 * MS),)))
    title = "running a process that creates one thread"
    workload = define("short-process", title, "short_process", "lifetime.p50", MaxCost(((1, 0.7 * MS),)))
    yield replace(workload, duration_ms=500)


def define_scheduling_workloads() -> Iterator[Workload]:
    def define(name: str, title: str, program: str, metric: str, **options: int | str) -> Workload:
        workload = define_workload(name, "scheduling", title, program, metric, **options)
        return replace(workload, duration_ms=500, time_limit_s=90, takes_cpu_count=True, in_quick_pass=False)

    def define_wake(scenario: str, title: str, metric: str) -> Workload:
        return define(f"wake-{scenario}", title, "wake_under_load", metric, scenario=scenario)

    def define_sleep(name: str, call: str) -> Workload:
        title = f"lateness of a sleep beside {call} calls: mean"
        return define(name, title, "sleep_beside_syscalls", "lateness.mean", call=call)

    def define_periodic(name: str, title: str, period_us: int) -> Workload:
        workload = define(name, f"CPU time of {title}", "periodic_sleep", "cpu_time", period_us=period_us)
        return replace(workload, takes_cpu_count=False)

    page_faults = define("page-faults", "64 page faults of 2 ms in 32 threads", "page_faults", "elapsed")
    workloads = [
        define_wake("after-burst", "wake-up after 1,000 round trips: p50", "latency.p50"),
        define(
            "wake-beside-idle-priority",
            "1 ms + futex wake beside SCHED_IDLE: max",
            "idle_priority",
            "latency.max",
        ),
        define("mutex-waiter", "wait for a mutex that is relocked: mean", "mutex_waiter", "latency.mean"),
        replace(page_faults, duration_ms=None, takes_cpu_count=False),
        define_periodic("periodic-timer", "a 10 ms periodic timer", 10_000),
        define_periodic("zero-sleep", "a loop of zero-length sleeps", 0),
    ]
    # Only these have background threads for the option `scale` to multiply.
    for workload in [
        define_wake("under-saturation", "wake-up on saturated CPUs: mean", "latency.mean"),
        define_wake("many", "wake-up of 200 threads under load: p50", "latency.p50"),
        define(
            "socket-beside-compute",
            "TCP round trip beside computation: p50",
            "socket_beside_compute",
            "latency.p50",
        ),
        define_sleep("sleep-beside-syscalls", "pread"),
        define_sleep("sleep-beside-mmap", "mmap"),
        define(
            "compute-beside-sleepers",
            "work unit beside sleeping threads",
            "compute_beside_sleepers",
            "work_unit",
        ),
    ]:
        row = replace(workload.rows[0], title=f"{workload.rows[0].title} (scale 4)")
        scaled = replace(
            workload, name=f"{workload.name}-x4", rows=(row,), options=workload.options | {"scale": 4}
        )
        workloads += [replace(workload, in_quick_pass=True), scaled]

    one_cpu_floor = MaxCost(((3, 100 * US),))
    for suffix, core_policy, floor in [
        ("", CorePolicy.ALL, MaxCost(((1.5, 0), (1, 50 * US)))),
        ("-one-p", CorePolicy.ONE_P, one_cpu_floor),
        ("-one-cpu", CorePolicy.ONE, one_cpu_floor),
    ]:
        for workload in workloads:
            yield replace(
                workload,
                name=workload.name + suffix,
                group=workload.group + suffix,
                rows=(replace(workload.rows[0], floors=(floor,)),),
                core_policy=core_policy,
            )


def define_pattern_workloads() -> Iterator[Workload]:
    task_sizes = {
        f"{work_us}us": (f"{work_us} us tasks", {"work_ns": work_us * 1000}) for work_us in (1, 10, 100)
    }
    message_sizes = {
        "64b": ("64 B messages", {"bytes": 64}),
        "4k": ("4 KiB messages", {"bytes": 4 << 10}),
        "256k": ("256 KiB messages", {"bytes": 256 << 10}),
    }
    for name, title, program, metric, count_option, sizes in [
        ("pool", "worker pool", "worker_pool", "task", "threads", task_sizes),
        ("pipeline", "pipeline", "pipeline", "item", "threads", task_sizes),
        ("barrier", "barrier", "barrier", "meeting", "threads", task_sizes),
        ("fork-join", "fork and join", "create", "create", "batch", task_sizes),
        ("event-loops", "event loops", "event_loops", "notification", "threads", task_sizes),
        ("sockets", "socket pairs", "socket_pairs", "round_trip", "threads", message_sizes),
        (
            "connections",
            "thread per short connection",
            "short_connections",
            "connection",
            "threads",
            task_sizes,
        ),
    ]:
        for thread_count, (size_name, (size_title, options)) in product((4, 32), sizes.items()):
            row = Row(f"{title}, {thread_count} threads, {size_title}", metric, (MinRatio(NATIVE, 1),))
            yield Workload(
                f"pattern-{name}-{thread_count}-{size_name}",
                "patterns",
                program,
                (row, P99_LATENCY_ROW),
                {count_option: thread_count, **options},
                duration_ms=300,
                in_quick_pass=thread_count == 32 and size_name in ("10us", "4k"),
            )


def define_application_workloads() -> Iterator[Workload]:
    def define(name: str, title: str, in_quick_pass: bool = False) -> Workload:
        return Workload(
            name,
            "apps",
            f"{name}.sh",
            (Row(title, "result", (ApplicationFloor(0.97, 1.1),)), P99_LATENCY_ROW),
            core_policy=CorePolicy.ALL if name in EXTENDED_APPLICATIONS else CorePolicy.BEST,
            duration_ms=None,
            time_limit_s=300,
            in_quick_pass=in_quick_pass,
            # goro does not activate in a Go binary, which is a failure in strict mode.
            is_strict=name != "go-cgo",
        )

    quick_pass_titles = {
        "sysbench": "sysbench threads",
        "perf-bench": "perf bench sched pipe",
        "rust": "Rust channel pipeline",
        "openmp": "OpenMP barrier, 32 threads",
        "ruby": "Ruby queues",
        "pigz": "pigz",
        "xz": "xz",
    }
    for name, title in quick_pass_titles.items():
        yield define(name, title, in_quick_pass=True)
    point_select = define("mariadb-point-select", "MariaDB point selects")
    yield replace(point_select, program="mariadb.sh", environment={"OLTP": "oltp_point_select"})
    for name in sorted(
        {path.stem for path in SCRIPT_DIRECTORY.glob("*.sh")} - {"common", *quick_pass_titles}
    ):
        yield define(name, name)


WORKLOADS = (
    *define_switch_workloads(),
    *define_handoff_workloads(),
    *define_server_workloads(),
    *define_scale_workloads(),
    *define_overhead_workloads(),
    *define_scheduling_workloads(),
    *define_pattern_workloads(),
    *define_application_workloads(),
)
