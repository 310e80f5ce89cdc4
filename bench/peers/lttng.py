"""A private LTTng session daemon, and the sessions that record the workload through it."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Dict, Iterator, List, Optional

from common import BUILD, Word, run

# LTTNG_HOME alone is not private: root's daemon ignores it, every traced program also calls on the
# system's daemon in /run, and a daemon listens on a TCP port. So the daemon and its clients run as
# an ordinary user in namespaces of their own.
UNSHARE = ["unshare", "--map-user=1", "--map-group=1", "--keep-caps", "--mount", "--net", "sh",
           "-c", 'mount -t tmpfs none /run && mount -t tmpfs none /dev/shm && exec "$@"', "sh"]
CHANNEL = [
    "--blocking-timeout=inf",  # a full buffer makes the caller wait, so nothing is discarded
    "--buffers-uid",  # the default, and cheaper than buffers for each process
    "--subbuf-size=4M",  # few switches of sub-buffer, and few wake-ups of the consumer
    "--num-subbuf=4",  # room to go on while the consumer is late: a blocked caller sleeps for long
    "--monitor-timer=0",  # no sampling that nobody reads; the switch timer is off by default
]


def obstacle() -> Optional[str]:
    """Why LTTng cannot run here, if it cannot."""
    for name in ("lttng", "lttng-sessiond", "babeltrace2", "unshare", "nsenter"):
        if not shutil.which(name):
            return f"{name} is not installed"
    trial = subprocess.run(UNSHARE + ["true"], capture_output=True, text=True)
    if trial.returncode != 0:
        return f"its private daemon needs user namespaces ({trial.stderr.strip()})"
    return None


def count(folder: Path) -> int:
    report = run("babeltrace2", folder, "--component=sink.utils.counter", "--params=step=+0").output
    return sum(int(number) for number in re.findall(r"(\d+) Event message", report))


def status(pid: int) -> Dict[str, int]:
    """The numbers in a process's status file; none if it has ended."""
    try:
        text = Path(f"/proc/{pid}/status").read_text(errors="replace")
    except OSError:
        return {}
    return {name: int(value) for name, value in re.findall(r"^(\w+):\s+(\d+)\b", text, re.M)}


def cpu_ns(pid: int) -> int:
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        sys.exit(f"LTTng's daemon {pid} has ended")
    return time.clock_gettime_ns(clock.value)


@dataclass
class Usage:
    """What the daemons took for one session."""

    cpu_ns: int = 0
    mb: float = 0


@dataclass
class Daemon:
    pid: int
    env: Dict[str, str]

    def enter(self) -> List[Word]:
        """The start of a command that runs in the daemon's namespaces."""
        return ["nsenter", f"--target={self.pid}", "--user", "--mount", "--net",
                "--preserve-credentials"]

    def command(self, *words: Word) -> None:
        run("env", *self.enter(), "lttng", "--no-sessiond", *words, env=self.env)

    def consumers(self) -> List[int]:
        pids = (int(entry) for entry in os.listdir("/proc") if entry.isdigit())
        return [pid for pid in pids if status(pid).get("PPid") == self.pid
                and b"consumerd" in Path(f"/proc/{pid}/comm").read_bytes()]

    @contextmanager
    def session(self, folder: Path) -> Iterator[Usage]:
        """Records to `folder`. As for the other tracers, setting up is not counted: that is all
        that the session daemon does. The consumer's CPU time is, until the trace is complete."""
        self.command("create", folder.name, f"--output={folder}")
        self.command("enable-channel", "--userspace", *CHANNEL, "events")
        self.command("enable-event", "--userspace", "--channel=events", "bench:*")
        self.command("start")
        # The first program to register has the buffers allocated.
        run("env", *self.enter(), BUILD / "bench" / "bench_peers_lttng", env=self.env, status=2)
        consumers = self.consumers()
        if not consumers:
            sys.exit("LTTng started no consumer daemon")
        usage = Usage(-sum(map(cpu_ns, consumers)))
        yield usage
        # Buffers and libraries are shared with the traced program, which counts them.
        usage.mb = sum(status(pid)["RssAnon"] for pid in [self.pid, *consumers]) * 1024 / 1e6
        self.command("stop")
        usage.cpu_ns += sum(map(cpu_ns, consumers))
        self.command("destroy", "--no-wait")  # stop has waited for the data; this idles for 0.5 s


@contextmanager
def daemon() -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory(prefix="lttng") as home:
        env = {
            "LTTNG_HOME": home,
            "LTTNG_UST_ALLOW_BLOCKING": "1",
            "LTTNG_UST_CLOCK_PLUGIN": str(BUILD / "bench" / "libbench_peers_lttng_clock.so"),
            "LTTNG_UST_REGISTER_TIMEOUT": "-1",  # no event before the session is known
            "LTTNG_UST_WITHOUT_BADDR_STATEDUMP": "1",  # nothing but the workload's events
            "LTTNG_UST_WITHOUT_PROCNAME_STATEDUMP": "1",
        }
        # --load names an empty folder, so that none of the system's saved sessions is started.
        command = UNSHARE + ["lttng-sessiond", "--no-kernel", "--quiet", f"--load={home}"]
        with subprocess.Popen(command, env={**os.environ, **env}) as process:
            try:
                started = Daemon(process.pid, env)
                wait_until_ready(started, Path(home))
                yield started
            finally:
                process.terminate()


def wait_until_ready(started: Daemon, home: Path) -> None:
    ask = [*map(str, started.enter()), "lttng", "--no-sessiond", "list"]
    for _ in range(200):
        time.sleep(0.05)
        if (home / ".lttng" / "client-lttng-sessiond").exists():
            answer = subprocess.run(ask, env={**os.environ, **started.env}, capture_output=True)
            if answer.returncode == 0:
                return
    sys.exit("lttng-sessiond did not start")
