"""The opencl backend on PoCL: host calls, and commands with the device's times and their links."""

import sys
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, run
from pins_tools import Trace, files, messages, needs_prof2h5
from reading import dump

BACKEND = BUILD / "lib/libparsec_prof_opencl.so"
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
DEPENDENCY, SPAWN = 0, 1

pytestmark = [
    needs_prof2h5,
    pytest.mark.skipif(
        not (BUILD / "tests/opencl_host").exists() or not POCL.exists(),
        reason="the opencl backend or PoCL is missing",
    ),
]


def settings(ways=("LD_PRELOAD",)):
    return {
        "OCL_ICD_VENDORS": POCL,
        "POCL_CACHE_DIR": BUILD / "tests/pocl_cache",
        "PARSEC_MCA_profile_filename": "trace",
        **{way: BACKEND for way in ways},
    }


def edges(trace, kind):
    links = trace.table("links")
    links, names = links[links.kind == kind], trace.events.name
    return Counter(zip(links["from"].map(names), links.to.map(names)))


@pytest.mark.parametrize(
    "ways", [["LD_PRELOAD"], ["OPENCL_LAYERS"], ["LD_PRELOAD", "OPENCL_LAYERS"]], ids="+".join
)
def test_pipeline(ways):
    result = run("opencl_host", "pipeline", 50, env=settings(ways))
    trace = Trace()
    events, links = trace.events, trace.table("links")
    assert result.stderr == "" and trace.table("errors").empty

    streams = trace.table("streams")
    queues = streams.stream_id[streams.role == "device"]
    assert [Counter(events.name[events.stream_id == queue]) for queue in queues] == [
        {"opencl write": 50, "opencl read": 50},
        {"scale": 50, "shift": 50},
    ]
    calls = Counter(events.name[~events.stream_id.isin(queues)])
    assert (calls["clBuildProgram"], calls["clFinish"], calls["clReleaseEvent"]) == (1, 1, 100)
    assert (calls["clEnqueueNDRangeKernel"], calls["opencl wait"]) == (100, 50)
    assert edges(trace, SPAWN) == {
        ("clEnqueueWriteBuffer", "opencl write"): 50,
        ("clEnqueueNDRangeKernel", "scale"): 50,
        ("clEnqueueNDRangeKernel", "shift"): 50,
        ("clEnqueueReadBuffer", "opencl read"): 50,
    }
    assert edges(trace, DEPENDENCY) == {
        ("opencl write", "scale"): 50,
        ("scale", "shift"): 50,
        ("shift", "scale"): 49,
        ("shift", "opencl read"): 50,
        ("opencl write", "opencl read"): 50,
        ("opencl read", "opencl write"): 49,
    }

    shifts = trace.named("shift")
    assert list(shifts.end - shifts.begin) == pytest.approx(
        [int(line) for line in result.stdout.split()], rel=1e-3, abs=2
    )
    spawns, dependencies = links[links.kind == SPAWN], links[links.kind == DEPENDENCY]
    assert (events.begin[spawns["from"]].values <= events.begin[spawns.to].values).all()
    assert (dependencies.from_time <= dependencies.to_time).all()
    assert (trace.named("opencl read").end.values <= trace.named("opencl wait").end.values).all()
    sizes = trace.table("infos/scale")
    assert set(zip(sizes.global_size, sizes.local_size)) == {(4096, 64)}
    assert set(trace.table("infos/opencl read").bytes) == {8192}


def test_calls_have_sites_and_queues_their_device():
    run("opencl_host", "pipeline", 1, env=settings())
    spans = [span for span in dump("trace-0.prof")["span"] if span["type"].startswith("cl")]
    assert spans and all("host" in span["at_begin"]["site"] for span in spans)
    information = run("dbpreader", "info", "--all", "trace-0.prof").stdout
    assert re.findall(r"OpenCL device \d+", information) == ["OpenCL device 0"] * 2


def test_each_kind_of_transfer_has_its_size_and_a_refused_one_has_no_span():
    run("opencl_host", "transfers", 5, env=settings())
    trace = Trace()
    sizes = {"fill": 400, "copy": 200, "map": 100, "unmap": 0, "write": 128, "read": 32}
    for kind, size in sizes.items():
        assert list(trace.table(f"infos/opencl {kind}").bytes) == [size]
    assert len(trace.named("clEnqueueCopyBuffer")) == 2


def test_threads_share_an_out_of_order_queue():
    run("opencl_host", "threads", 500, env=settings())
    trace = Trace()
    assert edges(trace, SPAWN) == {("clEnqueueFillBuffer", "opencl fill"): 2000}
    assert not edges(trace, DEPENDENCY)


def test_a_command_outlives_its_queue_and_an_unfinished_one_is_reported():
    result = run("opencl_host", "released", 20, env=settings())
    trace = Trace(status=3)
    assert "unfinished at exit" in trace.information("missed")
    assert trace.named("opencl fill").stream_id.nunique() == 20
    assert trace.information("opencl_unfinished") == "1"
    assert messages(result) == [
        "opencl: 1 command has no span: unfinished at exit; call clFinish() first"
    ]


def test_a_marker_stands_for_the_command_before_it():
    run("opencl_host", "markers", 0, env=settings())
    assert edges(Trace(), DEPENDENCY) == {("opencl copy", "opencl fill"): 1}


def test_a_dependency_through_a_barrier_is_missed():
    run("opencl_host", "markers", 1, env=settings())
    assert "markers or barriers" in Trace(status=3).information("missed")


def test_a_plugin_that_brings_the_loader_with_it():
    script = f"""import ctypes
plugin = ctypes.CDLL('{BUILD}/tests/libopencl_plugin.so')
plugin.main(3, (ctypes.c_char_p * 3)(b'', b'pipeline', b'3'))"""
    run(sys.executable, "-c", script, env=settings())
    assert len(Trace().named("scale")) == 3


def test_listing_the_devices_starts_no_trace():
    run("opencl_host", "nothing", 0, env=settings())
    assert files() == []


def test_beside_parsec_its_modules_are_not_taken_for_ours():
    Path("parsec.c").write_text("void parsec_init(void) {}")
    run("cc", "-shared", "-fPIC", "-o", "parsec.so", "parsec.c")
    env = {**settings(), "LD_PRELOAD": f"{BACKEND} ./parsec.so", "PARSEC_MCA_mca_pins": "theirs"}
    assert run("opencl_host", "pipeline", 1, env=env).stderr == ""


def test_without_a_trace_the_calls_go_through():
    quiet = {**settings(), "PARSEC_MCA_profile_filename": "<none>"}
    assert len(run("opencl_host", "pipeline", 3, env=quiet).stdout.split()) == 3
    assert files() == []


def test_without_a_loader_none_is_loaded_and_calls_fail():
    script = """import ctypes
print(ctypes.CDLL(None).clFinish(None), 'libOpenCL' in open('/proc/self/maps').read())"""
    assert run(sys.executable, "-c", script, env=settings()).stdout == "-59 False\n"
