"""The data model: a workload runs on several runtimes, and each of its rows shows one metric."""

from dataclasses import dataclass, field
from enum import Enum

NATIVE, EPOLL, GO, GORO = "native", "epoll", "go", "goro"
RUNTIME_LABELS = {NATIVE: "native", EPOLL: "epoll loop", GO: "Go", GORO: "goro"}

# A run reports the first if it counts its operations, and otherwise the second.
CPU_PER_OPERATION, CPU_PER_RUN = "cpu_per_operation", "cpu_per_run"

US, MS = 1e3, 1e6


class UsageError(Exception):
    """An error in the arguments or the environment; printed without a traceback."""


@dataclass(frozen=True)
class MinRatio:
    """goro is at least `ratio` times as good as `runtime`."""

    runtime: str
    ratio: float


@dataclass(frozen=True)
class ApplicationFloor:
    """Bounds goro's speed and CPU time, relative to native threads on the same number of cores."""

    min_speed_ratio: float
    max_cpu_ratio: float


@dataclass(frozen=True)
class MaxValue:
    """goro's value is at most limit + limit_per_core * cores."""

    limit: float
    limit_per_core: float = 0


@dataclass(frozen=True)
class MinValue:
    limit: float


@dataclass(frozen=True)
class MaxCost:
    """goro's value is at most factor * native + offset, for at least one (factor, offset) in `bounds`."""

    bounds: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class MaxMultiple:
    """goro's value is at most `factor` times a metric of another workload."""

    factor: float
    workload: str
    metric: str
    runtime: str


Floor = MinRatio | ApplicationFloor | MaxValue | MinValue | MaxCost | MaxMultiple


@dataclass(frozen=True)
class Row:
    title: str
    metric: str
    floors: tuple[Floor, ...] = ()
    is_optional: bool = False  # omitted if the results lack `metric`


class CorePolicy(Enum):
    BEST = "goro uses all selected cores; the other runtimes keep the better result of one core and all"
    ONE = "every runtime uses one core"
    ALL = "every runtime uses all selected cores"
    ONE_P = "as BEST, but goro and Go have one P, and native threads use one core"


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    program: str  # an executable in the build directory's bench/, or a script in tests/apps
    rows: tuple[Row, ...]
    options: dict[str, int | str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    runtimes: tuple[str, ...] = (NATIVE, GORO)
    core_policy: CorePolicy = CorePolicy.BEST
    duration_ms: int | None = 250  # None: the program does a fixed amount of work
    round_count: int = 5
    time_limit_s: float = 15  # a round is not started if it is expected to end after this
    in_quick_pass: bool = True
    is_strict: bool = True  # sets GORO_STRICT=1, so that a fallback to native threads fails the run
    takes_cpu_count: bool = False  # passes the number of selected cores as the option `cpus`

    @property
    def is_script(self) -> bool:
        return self.program.endswith(".sh")
