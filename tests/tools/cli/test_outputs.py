"""What every tool's -o has in common: it spares traces, keeps permissions and leaves no litter."""

import gzip
import lzma
import os
import shutil
import signal
import stat
import struct
import subprocess
import time
from pathlib import Path

import pytest
import scenes
from harness import BUILD, ROOT, environment, program, run
from reading import busy_trace

GOLDEN = ROOT / "tests/golden/1"
TRACE = GOLDEN / "flood/flood-0.prof"
HAS_OTF2 = "not in this build" not in run("parsec-prof", "export", "--help").stdout
HAS_PROF2H5 = (BUILD / "bin/prof2h5").exists()
needs_otf2 = pytest.mark.skipif(not HAS_OTF2, reason="no libotf2")

# Each command's words before "-o FILE" and after.
COMMANDS = {
    "report": (["parsec-prof", "report"], [TRACE]),
    "diff": (["parsec-prof", "diff"], [TRACE, TRACE]),
    "recover": (["dbpreader", "recover"], [TRACE]),
    "extrap": (["parsec-prof", "export", "-f", "extrap"], ["n=1", TRACE]),
    **{name: (["parsec-prof", "export", "-f", name], [TRACE])
       for name in ("html", "perfetto", "chrome", "paje", "dot", "csv")},
    **({"prof2h5": (["prof2h5"], [TRACE])} if HAS_PROF2H5 else {}),
}


def write(command, output, status=0):
    before, after = COMMANDS[command]
    return run(*before, "-o", output, *after, status=status)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def traces_of_every_kind():
    ours = (GOLDEN / "golden-1.prof").read_bytes()
    live = (GOLDEN / "golden-1.prof.live").read_bytes()
    parsecs = Path(busy_trace(spans=3).write("parsec-0.prof")).read_bytes()
    contents = {
        "app-0.prof": ours, "app-0.prof.live": live, "app-0.prof.old-1": ours,
        "parsec-0.prof": parsecs, "ours": ours, "live": live, "parsecs": parsecs,
        "packed": gzip.compress(parsecs),
        "cut": ours[:20], "empty-0.prof": b"", "app-0.prof-Ab12Cd": b"", "zeroed-0.prof": bytes(99),
        "app-0.prof.xz": lzma.compress(ours)}
    for name, content in contents.items():
        Path(name).write_bytes(content)
    os.symlink("empty-0.prof", "link")
    return [*contents, "link"]


@pytest.mark.parametrize("command", COMMANDS)
def test_no_output_replaces_a_trace(command):
    names = traces_of_every_kind()
    before = snapshot()
    for name in names:
        assert "is a trace" in write(command, name, status=1).stderr, name
    assert snapshot() == before


@pytest.mark.parametrize("words", [["report"], ["export", "--format", "html"]])
def test_a_forgotten_output_name_costs_no_trace(words):
    traces = scenes.story()
    before = snapshot()
    assert "scene-0.prof is a trace" in run("parsec-prof", *words, "-o", *traces, status=1).stderr
    assert snapshot() == before


@needs_otf2
@pytest.mark.parametrize("name", ["out.otf2", "out.def", "out"])
def test_no_part_of_an_otf2_archive_replaces_a_trace(name):
    scenes.export("out.otf2", TRACE)
    shutil.rmtree("out")
    shutil.copy(TRACE, name)
    before = snapshot()
    scenes.export("out.otf2", TRACE, status=1)
    assert snapshot() == before


@pytest.mark.parametrize("name", ["app-0.prof.txt", "app-0.prof.old-1.h5", "my.profile.gz", "prof"])
def test_an_earlier_output_that_is_named_after_a_trace_is_replaced(name):
    Path(name).write_text("earlier")
    write("report", name)
    assert "Elapsed" in Path(name).read_text()


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_replaced_output_keeps_its_mode(command, usual_umask):
    write(command, "new")
    assert mode_of("new") == 0o644
    for mode in (0o600, 0o664, 0o400):
        name = Path(f"out-{mode:o}")
        name.write_text("earlier")
        name.chmod(mode)
        write(command, name)
        assert mode_of(name) == mode and name.read_bytes() != b"earlier"


@needs_otf2
def test_a_replaced_otf2_archive_keeps_its_modes(usual_umask):
    scenes.export("out.otf2", TRACE)
    assert (mode_of("out"), mode_of("out/0.evt")) == (0o755, 0o644)
    modes = {"out.otf2": 0o600, "out.def": 0o640, "out": 0o750, "out/0.evt": 0o600}
    for name, mode in modes.items():
        os.chmod(name, mode)
    scenes.export("out.otf2", TRACE)
    assert {name: mode_of(name) for name in modes} == modes


def test_a_replaced_output_keeps_its_access_list():
    """With a list, the mode's bits for the group are no longer the owning group's rights."""
    entries = [(1, 6, -1), (2, 4, os.getuid()), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    Path("out").write_text("earlier")
    try:
        os.setxattr("out", "system.posix_acl_access", access)
    except OSError:
        pytest.skip("the file system has no access control lists")
    write("report", "out")
    assert os.getxattr("out", "system.posix_acl_access") == access


@pytest.fixture(scope="module")
def slow_trace(tmp_path_factory):
    """Its many types keep prof2h5 at its output for a while, and its spans an export."""
    trace = busy_trace(spans=30000)
    thread = trace.stream()
    for i in range(4000):
        thread.span(trace.type(f"t{i}", "a{int8_t}", 1), 2 * i, 2 * i + 1, at_end=b"\1")
    return trace.write(tmp_path_factory.mktemp("slow") / "slow-0.prof")


def start_writing(*words):
    """Returns the process once its temporary output has data, and that file's mode."""
    process = subprocess.Popen(words, env=environment(), stderr=subprocess.PIPE, text=True)
    while process.poll() is None:
        for path in Path().glob(".*.part*"):
            try:
                if (status := path.stat()).st_size:
                    return process, stat.S_IMODE(status.st_mode)
            except FileNotFoundError:
                pass
        time.sleep(0.0005)
    pytest.skip("the tool finished before it could be interrupted")


SLOW = [pytest.param(["parsec-prof", "export", "-f", "chrome"], id="chrome"),
        pytest.param(["parsec-prof", "export", "-f", "otf2"], id="otf2", marks=needs_otf2),
        pytest.param(["prof2h5", "--threads", "4"], id="prof2h5",
                     marks=pytest.mark.skipif(not HAS_PROF2H5, reason="prof2h5 was not built"))]


@pytest.mark.parametrize("words", SLOW)
def test_a_tool_that_timeout_stops_leaves_nothing(words, slow_trace):
    for _ in range(4):
        process, _ = start_writing("timeout", "1h", program(words[0]), *words[1:], "-o", "out",
                                   slow_trace)
        process.send_signal(signal.SIGALRM)  # which tells timeout that the time is up
        process.communicate()
        assert process.returncode == 124 and not list(Path().glob(".*"))
        subprocess.run("rm -rf out*", shell=True)  # where it had just finished


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("words", SLOW)
def test_a_burst_of_signals_leaves_nothing(words, number, slow_trace):
    process, _ = start_writing(program(words[0]), *words[1:], "-o", "out", slow_trace)
    for _ in range(2000):
        os.kill(process.pid, number)
    process.communicate()
    assert not list(Path().glob(".*"))
    outcome = (process.returncode, bool(os.listdir()))
    assert outcome in ((-number, False), (0, True), (-number, True))


@pytest.mark.parametrize("words", [SLOW[0], SLOW[2]])
def test_what_will_replace_a_private_file_is_private_and_spares_a_new_trace(words, slow_trace,
                                                                            usual_umask):
    Path("out").touch(0o600)
    process, mode = start_writing(program(words[0]), *words[1:], "-o", "out", slow_trace)
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    is_in_time = not Path("out").stat().st_size
    Path("out").write_bytes(TRACE.read_bytes())
    process.send_signal(signal.SIGCONT)
    said = process.communicate()[1]
    assert mode == 0o600 and Path("out").read_bytes() == TRACE.read_bytes()
    assert os.listdir() == ["out"] and ("is a trace" in said) == is_in_time
