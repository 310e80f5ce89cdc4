"""Fills a folder with the golden traces, inflated and without the bulk of their .live file."""

import gzip
import struct
import sys
from pathlib import Path

import native

GOLDEN = Path(__file__).resolve().parents[1] / "golden" / "1"


def inflated(data):
    return data[: native.PREAMBLE] + b"".join(map(native.encode, native.blocks(data)))


def trimmed(live):
    areas = []
    while live:
        size = struct.unpack_from("<Q", live, 8)[0]
        area, live = live[:size], live[size:]
        if area.startswith(b"\x89PPRING"):
            area = area[: 256 + 64 * struct.unpack_from("<Q", area, 16)[0]]
        else:
            area = area[: len(area.rstrip(b"\0")) // 8 * 8 + 32]
        areas.append(area[:8] + struct.pack("<Q", len(area)) + area[16:])
    return b"".join(areas)


folder = Path(sys.argv[1])
finished, killed = ((GOLDEN / f"golden-{rank}.prof").read_bytes() for rank in (0, 1))
(folder / "deflated").write_bytes(finished)
(folder / "gzip").write_bytes(gzip.compress(finished, mtime=0))
(folder / "finished").write_bytes(inflated(finished))
(folder / "killed").write_bytes(
    inflated(killed) + trimmed((GOLDEN / "golden-1.prof.live").read_bytes()))
