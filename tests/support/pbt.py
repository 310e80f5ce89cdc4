"""Writes traces in PaRSEC's binary format, for tests.

    trace = Trace(rank=0)
    work = trace.type("app::work", "size{int32_t}", 4)
    thread = trace.stream("PaRSEC Thread 0 of VP 0 Bound on 0")
    thread.span(work, 100, 250, id=7, at_end=struct.pack("<i", 42))
    trace.write("run-0.prof")

Events are stored in the order of the calls, so give each stream its events in time order.
"""

import struct
from pathlib import Path

MAGIC = b"#PARSEC BINARY PROFILE \f"
BYTE_ORDER = 0x0123456789ABCDEF
NO_TASKPOOL = 0xFFFFFFFF
EVENTS, DICTIONARY, STREAMS, INFORMATION = 1, 2, 3, 4
HEAD = 25
MESSAGE_FIELDS = "src{int32_t};dst{int32_t};tid{int64_t};tpid{int32_t};tcid{int32_t};" \
    "msg_size{int32_t};dep{int32_t}"


def encoded(text):
    return text if isinstance(text, bytes) else str(text).encode()


class Stream:
    def __init__(self, trace, name, information):
        self.trace, self.name, self.information = trace, name, list(information)
        self.events = []
        self.buffers = []  # offsets of its buffers, once the trace has been laid out

    def event(self, key, time, id=0, taskpool=NO_TASKPOOL, payload=None, flags=0):
        flags |= payload is not None
        head = self.trace.pack("HHIQQ", key, flags, taskpool, id, time)
        self.events.append(head + (payload or b""))

    def begin(self, type, time, id=0, taskpool=NO_TASKPOOL, payload=None, flags=0):
        self.event(2 * type, time, id, taskpool, payload, flags)

    def end(self, type, time, id=0, taskpool=NO_TASKPOOL, payload=None, flags=0):
        self.event(2 * type + 1, time, id, taskpool, payload, flags)

    def span(self, type, begin, end, id=0, taskpool=NO_TASKPOOL, at_begin=None, at_end=None):
        self.begin(type, begin, id, taskpool, at_begin)
        self.end(type, end, id, taskpool, at_end)


class Trace:
    """One rank's file. `order` is "<" or ">", and unused bytes are set to `garbage`."""

    def __init__(self, rank=0, label="test", buffer_size=4096, order="<", garbage=0xA5):
        self.rank, self.label, self.buffer_size = rank, label, buffer_size
        self.order, self.garbage = order, bytes([garbage])
        self.types = [("N/A", "fill:#000000", "", 0)]
        self.streams = []
        self.nb_ranks = None  # a number gives the header from before release 3.0
        self.information = []  # (key, value), oldest first

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def type(self, name, fields="", size=0, color="fill:#1F77B4"):
        self.types.append((name, color, fields, size))
        return len(self.types) - 1

    def stream(self, name="worker", information=()):
        self.streams.append(Stream(self, name, information))
        return self.streams[-1]

    def message_types(self):
        """Defines PaRSEC's send and receive, whose payload is made by message()."""
        return [self.type(f"MPI_DATA_PLD_{way}", MESSAGE_FIELDS, 32) for way in ("SND", "RCV")]

    def message(self, src, dst, tid=0, tpid=1, tcid=0, size=8, dep=0):
        return self.pack("iiqiiii", src, dst, tid, tpid, tcid, size, dep)

    def _pair(self, key, value):
        key, value = encoded(key), encoded(value)
        return self.pack("ii", len(key), len(value)) + key, value

    def _fill(self, entries):
        """Packs whole entries into (count, bytes) for each buffer."""
        pages, used = [], self.buffer_size
        for entry in entries:
            if used + len(entry) > self.buffer_size:
                pages.append([])
                used = HEAD
            pages[-1].append(entry)
            used += len(entry)
        return [(len(page), b"".join(page)) for page in pages]

    def _information_pages(self):
        room = self.buffer_size - HEAD
        pages = [[0, b""]]
        for key, value in reversed(self.information):
            head, value = self._pair(key, value)
            if len(pages[-1][1]) + len(head) + 3 >= room:
                pages.append([0, b""])
            first = room - len(pages[-1][1]) - len(head) - 3
            pages[-1][0] += 1
            pages[-1][1] += head + value[:first] + self.garbage * 3
            pages += [[0, value[at:at + room]] for at in range(first, len(value), room)]
        return pages

    def _chain(self, buffers, kind, pages):
        offsets = [(len(buffers) + 1 + i) * self.buffer_size for i in range(len(pages))]
        for offset, following, (count, body) in zip(offsets, offsets[1:] + [-1], pages):
            buffers.append(self.pack("qqqB", offset, following, count, kind) + body)
        return offsets

    def _type_entry(self, name, color, fields, size):
        fields = encoded(fields)
        head = self.pack("64s128sii", encoded(name), encoded(color), len(fields), size)
        return head + fields + self.garbage * 3

    def _stream_entry(self, stream):
        head = self.pack("qQ128sqi", -1, len(stream.events), encoded(stream.name),
                         stream.buffers[0], len(stream.information))
        pairs = (b"".join(self._pair(*pair)) + self.garbage * 3 for pair in stream.information)
        return head + b"".join(pairs)

    def bytes(self, finished=True):
        """The file's content. Without `finished`, it is what a killed release 4 leaves."""
        buffers = []
        stored = [stream for stream in self.streams if stream.events]
        for stream in stored:
            stream.buffers = self._chain(buffers, EVENTS, self._fill(stream.events))
        header = self.pack("40xqi128s", BYTE_ORDER, self.buffer_size, encoded(self.label))
        if finished:
            types = self._chain(buffers, DICTIONARY,
                                self._fill(self._type_entry(*entry) for entry in self.types))
            streams = self._chain(buffers, STREAMS, self._fill(map(self._stream_entry, stored)))
            information = self._chain(buffers, INFORMATION, self._information_pages())
            header = self.pack(
                "q32sqi128siqi4xqiiq", 0, MAGIC, BYTE_ORDER, self.buffer_size,
                encoded(self.label), len(self.types), types[0], len(self.information),
                information[0], self.rank, len(stored), streams[0] if streams else -1)
            if self.nb_ranks:
                header = header[:212] + self.pack("ii4xq", self.nb_ranks, len(stored), streams[0])
        return header.ljust(self.buffer_size, b"\0") + b"".join(
            buffer.ljust(self.buffer_size, self.garbage) for buffer in buffers)

    def write(self, path, finished=True):
        Path(path).write_bytes(self.bytes(finished))
        return path
