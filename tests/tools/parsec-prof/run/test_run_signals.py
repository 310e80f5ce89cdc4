"""`parsec-prof run` passes each signal on once, and takes part in job control."""

import os
import pty
import select
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest
from harness import environment, run
from launching import LAUNCH, SUBJECT, SUMMARY, launch, needs_preloading

pytestmark = needs_preloading


def next_line(stream):
    assert select.select([stream], [], [], 20)[0]
    return stream.readline().strip()


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def listening():
    with subprocess.Popen([*LAUNCH, SUBJECT, "tasks", "1", "signals"], env=environment(), bufsize=0,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          preexec_fn=os.setpgrp) as launcher:
        assert next_line(launcher.stdout) == b"ready"
        assert len(children_of(launcher.pid)) == 2
        yield launcher
        launcher.kill()


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(listening, send):
    for number in (signal.SIGUSR1, signal.SIGINT, signal.SIGTERM):
        send(listening.pid, number)
        assert int(next_line(listening.stdout)) == number
        assert not select.select([listening.stdout], [], [], 0.1)[0]
    send(listening.pid, signal.SIGUSR2)
    assert listening.wait(20) == 0 and SUMMARY in listening.stderr.read().decode()


def test_a_deadly_signal_ends_both_after_the_summary(listening):
    listening.send_signal(signal.SIGHUP)
    assert listening.wait(20) == -signal.SIGHUP and SUMMARY in listening.stderr.read().decode()


def test_nothing_outlives_a_killed_launcher(listening):
    family = children_of(listening.pid)
    listening.kill()
    wait_until(lambda: all(state_of(pid) == "Z" for pid in family))


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_stop_and_continue(listening, send):
    both = [listening.pid, children_of(listening.pid)[0]]
    send(listening.pid, signal.SIGTSTP)
    wait_until(lambda: [state_of(pid) for pid in both] == ["T", "T"])
    send(listening.pid, signal.SIGCONT)
    wait_until(lambda: "T" not in [state_of(pid) for pid in both])
    listening.send_signal(signal.SIGUSR2)
    assert listening.wait(20) == 0


def test_ctrl_c_on_a_terminal():
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(LAUNCH[0], [*LAUNCH, "--no-report", SUBJECT, "signals"], environment())
    with open(terminal, "r+b", buffering=0) as screen:
        assert next_line(screen) == b"ready"
        modes = termios.tcgetattr(screen)
        modes[3] &= ~termios.ECHO  # the ^C could come after the program's answer
        termios.tcsetattr(screen, termios.TCSANOW, modes)
        screen.write(b"\x03")
        assert next_line(screen) == b"2"
        assert not select.select([screen], [], [], 0.1)[0]
        os.kill(pid, signal.SIGUSR2)
        assert os.waitpid(pid, 0)[1] == 0


def test_the_program_inherits_ignored_and_blocked_signals():
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    show = ["grep", "^Sig[IB]", "/proc/self/status"]
    assert launch(*show, preexec_fn=prepare).stdout == run(*show, preexec_fn=prepare).stdout
