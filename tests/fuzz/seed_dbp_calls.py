"""Writes a small trace in PaRSEC's format, with nested spans and one that crosses threads."""

import sys

from pbt import Trace

trace = Trace(buffer_size=512)
trace.information = [("key", "value")]
work = trace.type("work", "size{int32_t}", 4)
first, second = trace.stream("first", [("th_id", "0")]), trace.stream("second")
for time in (1, 2, 3):
    first.begin(work, time, payload=b"1234")
first.end(work, 4)
second.end(work, 4, payload=b"5678")
trace.write(f"{sys.argv[1]}/seed")
