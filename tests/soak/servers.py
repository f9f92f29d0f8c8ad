"""The three servers of the soak test, and how to build, start, query, signal and stop each."""

import getpass
import os
import signal
import socket
import string
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from random import Random

from metrics import SoakError

SOURCE_DIRECTORY = Path(__file__).resolve().parent
# A server that does not respond within this time is considered hung.
TIMEOUT_SECONDS = 60


def get_output(*command: str | Path, stdin: str = "") -> str:
    result = subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
    )
    if result.returncode:
        raise SoakError(f"{command[0]} exited with status {result.returncode}: {result.stderr.strip()}")
    return result.stdout


def compile_c(name: str, directory: Path) -> Path:
    get_output("gcc", "-O2", "-g", "-pthread", SOURCE_DIRECTORY / f"{name}.c", "-o", directory / name)
    return directory / name


class Server(ABC):
    name: str
    client_count: int
    nonfatal_signal: int
    status_after_sigterm = 0

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.socket = directory / f"{self.name}.sock"
        self.log = directory / f"{self.name}.log"
        self.signals_sent = 0
        self.command = self.prepare()

    @abstractmethod
    def prepare(self) -> list[str | Path]:
        """Builds or initializes the server, and returns its command line."""

    @abstractmethod
    def is_log_valid(self, log: str) -> bool:
        """Checks the complete output of the server, after it has exited."""

    def start(self, env: dict[str, str]) -> None:
        self.socket.unlink(missing_ok=True)
        self.signals_sent = 0
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.directory,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while b"ready for connections" not in self.log.read_bytes():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise SoakError(f"{self.name} did not start")
            time.sleep(0.05)

    def run_session(self, random: Random) -> int:
        """Sends requests on a new connection, verifies the replies, and returns their count."""
        count = random.randint(1, 20)
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
            connection.settimeout(TIMEOUT_SECONDS)
            connection.connect(str(self.socket))
            for _ in range(count):
                mechanism = random.choice(string.ascii_lowercase)
                line = (mechanism + random.randbytes(2500).hex()[: random.randrange(5000)]).encode()
                connection.sendall(line + b"\n")
                if (reply := replies.readline()) != line[::-1] + b"\n":
                    raise SoakError(
                        f"wrong reply of {len(reply)} bytes to request '{mechanism}' of {len(line) + 1} bytes"
                    )
        return count

    def send_signals(self, random: Random) -> None:
        self.process.send_signal(self.nonfatal_signal)
        self.signals_sent += 1
        if random.random() < 0.05:
            self.process.send_signal(signal.SIGSTOP)
            time.sleep(0.02)
            self.process.send_signal(signal.SIGCONT)

    def stop(self) -> None:
        self.process.terminate()
        if (status := self.process.wait(TIMEOUT_SECONDS)) != self.status_after_sigterm:
            raise SoakError(f"{self.name} exited with status {status}")
        if not self.is_log_valid(self.log.read_text(errors="replace")):
            raise SoakError(f"{self.log.name} is invalid after {self.signals_sent} signals and SIGTERM")

    def kill(self) -> None:
        # The process group id cannot be reused until the leader is reaped.
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class CServer(Server):
    name = "c-server"
    client_count = 16
    nonfatal_signal = signal.SIGRTMIN

    def prepare(self) -> list[str | Path]:
        return [compile_c("server", self.directory), self.socket]

    def send_signals(self, random: Random) -> None:
        for _ in range(20):
            self.process.send_signal(self.nonfatal_signal)
            self.signals_sent += 1
        super().send_signals(random)

    def is_log_valid(self, log: str) -> bool:
        return log == f"ready for connections\nhandled {self.signals_sent} signals\n"


class Jvm(Server):
    name = "jvm"
    client_count = 16
    nonfatal_signal = signal.SIGQUIT
    status_after_sigterm = 128 + signal.SIGTERM

    def prepare(self) -> list[str | Path]:
        get_output("javac", "-J-XX:-UsePerfData", "-d", self.directory, SOURCE_DIRECTORY / "Server.java")
        # Heap growth, or a late start of the C2 compiler, would be reported as a leak.
        memory_options = ["-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", "-XX:TieredStopAtLevel=1"]
        return [
            "java",
            "-XX:-UsePerfData",
            "-XX:+UseG1GC",
            *memory_options,
            "-cp",
            ".",
            "Server",
            self.socket,
        ]

    def is_log_valid(self, log: str) -> bool:
        return "Full thread dump" in log and "Exception in thread" not in log


class MariaDb(Server):
    name = "mariadb"
    client_count = 8
    nonfatal_signal = signal.SIGHUP
    ACCOUNT_COUNT = 200

    def prepare(self) -> list[str | Path]:
        options = [
            "--no-defaults",
            f"--datadir={self.directory}/data",
            f"--user={getpass.getuser()}",
            "--innodb-log-file-size=8M",
            "--innodb-buffer-pool-size=8M",
            "--innodb-flush-log-at-trx-commit=2",
        ]
        get_output(
            "mariadb-install-db", *options, "--auth-root-authentication-method=normal", "--skip-test-db"
        )
        path_options = [
            f"--socket={self.socket}",
            f"--pid-file={self.directory}/pid",
            f"--tmpdir={self.directory}",
        ]
        return ["mariadbd", *options, *path_options, "--skip-networking", "--thread-cache-size=0"]

    def run_sql(self, sql: str) -> list[str]:
        return get_output("mariadb", "--no-defaults", "-S", self.socket, "-uroot", "-NB", stdin=sql).split()

    def wait_until_ready(self) -> None:
        super().wait_until_ready()
        self.run_sql(f"""create or replace database bank; use bank;
            create table accounts (id int primary key, balance bigint);
            insert into accounts select seq, 100 from seq_1_to_{self.ACCOUNT_COUNT};""")

    def run_session(self, random: Random) -> int:
        """Transfers amounts between accounts. Every snapshot must have the same total balance."""
        sql = ""
        expected: list[str] = []
        count = random.randint(1, 100)
        for _ in range(count):
            payer, payee = random.sample(range(1, self.ACCOUNT_COUNT + 1), 2)
            token = random.randbytes(50).hex()
            sql += f"""update bank.accounts set balance = balance + if(id = {payer}, -7, 7)
                    where id in ({payer}, {payee});
                select sum(balance), reverse('{token}') from bank.accounts;
                select sleep({random.choice((0, 0.001))});"""
            expected += [str(100 * self.ACCOUNT_COUNT), token[::-1], "0"]
        if (actual := self.run_sql(sql)) != expected:
            raise SoakError(
                f"wrong query results, differing values: {sorted(set(actual) ^ set(expected))[:4]}"
            )
        return 3 * count

    def is_log_valid(self, log: str) -> bool:
        return "Shutdown complete" in log and "[ERROR]" not in log
