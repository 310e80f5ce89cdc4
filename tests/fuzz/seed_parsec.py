"""Fills a folder with small traces in PaRSEC's format that reach every part of its reader."""

import gzip
import sys
from pathlib import Path

from pbt import Trace

GRAPH = b"""digraph G { /* c */ a [label=<<b>a</b>>, tooltip="tpid=1:tcid=0:tcname=work:tid=0"];
b [tooltip="tpid=1:tcid=0:tcname=work:tid=1"] a:p -> b -> "c\\"" [label="A=>B"] // d
}"""


def seed(order):
    trace = Trace(buffer_size=384, order=order, garbage=0)
    work = trace.type("app::work", "tcid{int32_t};name{char[4]};s{string}", 12)
    papi = trace.type("PINS_PAPI_S0_C0_F1t_0", "cycles{int64_t};", 8)
    send, receive = trace.message_types()
    trace.information = [("hostname", "a"), ("long", "x" * 400)]
    first, second = trace.stream("worker", [("boundto", "1")]), trace.stream("Comm thread")
    for i in range(6):
        time = 100 * i + 10
        first.begin(work, time, i, 1)
        first.span(papi, time + 1, time + 2, 9, 0, trace.pack("q", i), trace.pack("q", 2 * i))
        (second if i % 3 else first).end(work, time + 3, i, 1, bytes(12))
        second.span(send + i % 2, time + 4, time + 5, i, at_begin=trace.message(0, 0))
    first.begin(receive, 900)
    second.end(work, 900)
    return trace.bytes()


folder = Path(sys.argv[1])
(folder / "little").write_bytes(seed("<"))
(folder / "big").write_bytes(seed(">"))
(folder / "graph").write_bytes(seed("<") + GRAPH)
(folder / "gzip").write_bytes(gzip.compress(seed("<"), mtime=0))
