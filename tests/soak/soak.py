#!/usr/bin/python3
"""Detects faults and leaks that only appear in long runs.

load: MariaDB, a JVM and a C server that creates short-lived threads run concurrently under verified load,
signals and chaos mode, for one round with each P count. The first 40% of a round is warm-up. The medians of
its last 20% must be within the printed limits, which are derived from the 20% after the warm-up.

memory: after creating and joining many threads in small batches, and again after a burst of concurrent
threads, the idle process must return to within the same limits of its baseline.
"""

import argparse
import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from random import Random

import metrics
from metrics import Sample, SoakError
from servers import SOURCE_DIRECTORY, TIMEOUT_SECONDS, CServer, Jvm, MariaDb, Server, compile_c

SAMPLE_SECONDS = 0.25
# goro releases idle memory after about 3 s, and idle Ms exit later.
RELEASE_TIMEOUT_SECONDS = 15
TEST_ERRORS = (SoakError, OSError, subprocess.TimeoutExpired)


def build_environment(library: Path, procs: int) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GORO_")}
    return inherited | {"LD_PRELOAD": str(library), "GORO_STRICT": "1", "GORO_MAXPROCS": str(procs)}


def check_preloaded(pid: int, env: dict[str, str]) -> None:
    """The dynamic loader only warns about a preload that it cannot load."""
    if env["LD_PRELOAD"] not in Path(f"/proc/{pid}/maps").read_text():
        raise SoakError(f"{env['LD_PRELOAD']} is not mapped in process {pid}")


def run_client(server: Server, random: Random, stop_event: threading.Event) -> int:
    replies = 0
    try:
        while not stop_event.is_set():
            replies += server.run_session(random)
    except TEST_ERRORS as error:
        raise SoakError(f"{server.name}: {error}") from error
    return replies


def run_load_round(servers: list[Server], env: dict[str, str], seconds: float, random: Random) -> list[str]:
    stop_event = threading.Event()
    samples: dict[Server, list[Sample]] = {server: [] for server in servers}
    # The servers are killed first, which unblocks the clients.
    with ThreadPoolExecutor(sum(s.client_count for s in servers)) as pool, contextlib.ExitStack() as cleanup:
        for server in servers:
            server.start(env)
            cleanup.callback(server.kill)
            server.wait_until_ready()
            check_preloaded(server.process.pid, env)
        cleanup.callback(stop_event.set)
        clients = {
            pool.submit(run_client, server, Random(random.random()), stop_event): server
            for server in servers
            for _ in range(server.client_count)
        }
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for server in servers:
                samples[server].append(metrics.read_sample(server.process.pid))
                server.send_signals(random)
            for failed in wait(clients, SAMPLE_SECONDS, FIRST_EXCEPTION).done:
                failed.result()
        stop_event.set()
        replies = {s: sum(c.result() for c in clients if clients[c] is s) for s in servers}
        time.sleep(1)  # lets the last signals be delivered
        for server in servers:
            server.stop()

    errors = []
    for server, series in samples.items():
        print(f"  {server.name:8} {replies[server]} verified replies, {server.signals_sent} signals")
        if (window_size := len(series) // 5) == 0:
            raise SoakError(f"got {len(series)} samples, expected at least 5")
        early = metrics.get_median_sample(series[2 * window_size : 3 * window_size])
        late = metrics.get_median_sample(series[-window_size:])
        errors += metrics.compare_samples(server.name, early, late)
    return errors


def run_load_test(args: argparse.Namespace, directory: Path) -> list[str]:
    servers = [MariaDb(directory), Jvm(directory), CServer(directory)]
    seconds = args.seconds / len(args.procs)
    errors = []
    for seed, procs in enumerate(args.procs, args.seed):
        print(f"load: P={procs}, chaos={seed}, {seconds:.0f} s")
        env = build_environment(args.library, procs) | {"GORO_DEBUG": f"chaos={seed}"}
        errors += [f"P={procs}: {text}" for text in run_load_round(servers, env, seconds, Random(seed))]
    return errors


def send_command(
    process: "subprocess.Popen[bytes]", line: str, expected_reply: str, seconds: float = TIMEOUT_SECONDS
) -> None:
    assert process.stdin and process.stdout
    process.stdin.write(f"{line}\n".encode())
    if not select.select([process.stdout], [], [], seconds)[0]:
        raise SoakError(f"command '{line}' timed out after {seconds:.0f} s")
    if process.stdout.readline() != f"{expected_reply}\n".encode():
        raise SoakError(f"the reply to command '{line}' is not '{expected_reply}'")


def wait_for_baseline(title: str, pid: int, baseline: Sample) -> list[str]:
    deadline = time.monotonic() + RELEASE_TIMEOUT_SECONDS
    time.sleep(4)
    while metrics.find_exceeded_metrics(baseline, metrics.read_sample(pid)) and time.monotonic() < deadline:
        time.sleep(SAMPLE_SECONDS)
    return metrics.compare_samples(title, baseline, metrics.read_sample(pid))


def run_memory_round(program: Path, env: dict[str, str], threads: int, burst: int) -> list[str]:
    with subprocess.Popen(
        program, env=env, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        try:
            # This fills glibc's stack cache, which glibc never releases.
            send_command(child, "burst 1000", "peak")
            send_command(child, "", "done")
            send_command(child, "churn 10000", "done")
            check_preloaded(child.pid, env)
            time.sleep(4)
            # Each P that has run a G keeps an M, and the warm-up may not have used every P.
            *others, kernel_threads = metrics.read_sample(child.pid)
            baseline = (*others, max(kernel_threads, int(env["GORO_MAXPROCS"])))

            send_command(child, f"churn {threads}", "done", TIMEOUT_SECONDS + threads / 50_000)
            errors = wait_for_baseline("churn", child.pid, baseline)
            send_command(child, f"burst {burst}", "peak")
            print(f"  burst    {metrics.read_sample(child.pid)[0]} KiB at the peak")
            send_command(child, "", "done")
            return errors + wait_for_baseline("burst", child.pid, baseline)
        finally:
            child.kill()


def run_memory_test(args: argparse.Namespace, directory: Path) -> list[str]:
    program = compile_c("churn", directory)
    errors = []
    for procs in args.procs:
        print(f"memory: P={procs}, {args.threads:,} threads in batches, then {args.burst:,} concurrently")
        round_errors = run_memory_round(
            program, build_environment(args.library, procs), args.threads, args.burst
        )
        errors += [f"P={procs}: {text}" for text in round_errors]
    return errors


def parse_count(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_counts(text: str) -> list[int]:
    return [parse_count(part) for part in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("mode", nargs="?", choices=("load", "memory"), default="load", help="(default: load)")
    add(
        "-b",
        "--build",
        type=Path,
        default=SOURCE_DIRECTORY.parent.parent / "build",
        help="the directory of libgoro.so",
    )
    add("-P", "--procs", type=parse_counts, default="1,2,32", help="P counts (default: %(default)s)")
    add("-d", "--seconds", type=parse_count, default=1200, help="total load duration (default: %(default)s)")
    add(
        "-s",
        "--seed",
        type=parse_count,
        default=1,
        help="the first round's chaos seed (default: %(default)s)",
    )
    add("--threads", type=parse_count, default=100_000_000, help="total thread count (default: %(default)s)")
    add("--burst", type=parse_count, default=100_000, help="concurrent thread count (default: %(default)s)")
    args = parser.parse_args()
    args.library = (args.build / "libgoro.so").resolve()
    if not args.library.is_file():
        parser.error(f"{args.library} does not exist: run make")
    return args


def main() -> int:
    args = parse_arguments()
    os.environ["PATH"] += ":/usr/sbin"
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, signal.default_int_handler)
    directory = Path(tempfile.mkdtemp(prefix="goro-soak-"))
    try:
        errors = (run_load_test if args.mode == "load" else run_memory_test)(args, directory)
    except TEST_ERRORS as error:
        errors = [str(error), f"the logs are in {directory}"]
    except KeyboardInterrupt:
        shutil.rmtree(directory)
        return 130
    else:
        shutil.rmtree(directory)
    print("\n".join(f"FAIL {text}" for text in errors) or "passed")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
