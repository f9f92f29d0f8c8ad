"""The machine's description and its thread limits."""

import os
import platform
import resource
from pathlib import Path

RESERVED_TASK_COUNT = 2500


def read_proc_field(path: str, key: str) -> str:
    for line in Path(path).read_text().splitlines():
        name, _, value = line.partition(":")
        if name.strip() == key:
            return value.strip()
    return ""


def describe_machine() -> dict[str, str]:
    virtual = ", virtual" if "hypervisor" in read_proc_field("/proc/cpuinfo", "flags").split() else ""
    memory_gib = int(read_proc_field("/proc/meminfo", "MemTotal").split()[0]) / 2**20
    model = read_proc_field("/proc/cpuinfo", "model name") or platform.machine()
    return {
        "machine": f"{model}, {os.cpu_count()} CPUs{virtual}, {memory_gib:.0f} GiB",
        "system": f"Linux {platform.release()}, {os.confstr('CS_GNU_LIBC_VERSION')}",
    }


def get_native_thread_limit() -> int:
    """Returns how many kernel threads a process can create while leaving tasks for other processes."""

    def read_sysctl(name: str) -> int:
        return int(Path("/proc/sys", name).read_text())

    # A thread takes two mappings: its stack and its guard.
    limits = [
        read_sysctl("kernel/pid_max"),
        read_sysctl("kernel/threads-max"),
        read_sysctl("vm/max_map_count") // 2,
    ]
    limits += [resource.getrlimit(resource.RLIMIT_NPROC)[0], *read_cgroup_task_limits()]
    min_limit = min(limit for limit in limits if limit != resource.RLIM_INFINITY)
    task_count = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
    return max(min_limit - task_count - RESERVED_TASK_COUNT, min_limit // 4)


def read_cgroup_task_limits() -> list[int]:
    """Returns pids.max (systemd's TasksMax) of this process's cgroup and of its ancestors."""
    own_cgroup = Path(Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip())
    files = [Path("/sys/fs/cgroup", group, "pids.max") for group in (own_cgroup, *own_cgroup.parents)]
    values = [file.read_text().strip() for file in files if file.exists()]
    return [int(value) for value in values if value.isdigit()]
