"""A second reader of .prof files, which follows docs/format.md and shares no code with ours."""

import struct
import zlib
from collections import namedtuple

PREAMBLE, HEADER, MASK = 40, 88, 2**64 - 1
META, EVENTS = 1, 2
BEGIN, END, RESUME, SUSPEND, LINK = 0, 1, 2, 3, 10
ENTER, LEAVE, SPAWNED, PRECEDES = JOINT = 14, 15, 16, 17

Block = namedtuple("Block", "marker kind codec flags stream sequence first ring_end min_time "
                   "max_time lost events records stored_size size crc header_crc offset end body")
Record = namedtuple("Record", "kind type flags taskpool time id words")


def blocks(data):
    assert data[:12] == b"\x89PPROF\r\n\1\0\0\0"
    assert zlib.crc32(data[:36]) == int.from_bytes(data[36:PREAMBLE], "little")
    offset = PREAMBLE
    while offset < len(data):
        fields = struct.unpack_from("<8sHBBI6Q6I", data, offset)
        block = Block(*fields, offset, offset + HEADER + fields[13], None)
        stored = data[offset + HEADER : block.end]
        assert block.marker == b"\xb1PPBLK\xf0\x9d" and block.crc == zlib.crc32(stored)
        assert block.header_crc == zlib.crc32(data[offset : offset + HEADER - 4])
        yield block._replace(body=zlib.decompress(stored) if block.codec else stored)
        offset = block.end


def encode(block):
    """The bytes of a block, with its body uncompressed and its checksums made anew."""
    size = len(block.body)
    block = block._replace(codec=0, stored_size=size, size=size, crc=zlib.crc32(block.body))
    header = struct.pack("<8sHBBI6Q5I", *block[:16])
    return header + struct.pack("<I", zlib.crc32(header)) + block.body


def metas(block):
    """Yields (kind, numbers, texts)."""
    at = 0
    while at < len(block.body):
        size, kind, nb_numbers, nb_texts = struct.unpack_from("<IHBB", block.body, at)
        numbers = struct.unpack_from(f"<{nb_numbers}q", block.body, at + 8)
        texts = block.body[at + 8 + 8 * nb_numbers : at + size].split(b"\0")[:nb_texts]
        yield kind, numbers + (0,) * (8 - nb_numbers), texts
        at += size


def varint(source):
    value = shift = 0
    for byte in source:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return value


def plane(source, count, is_sparse):
    if not is_sparse:
        return [next(source) for _ in range(count)]
    values, at = [next(source)] * count, -1
    for _ in range(varint(source)):
        at += varint(source) + 1
        values[at] = next(source)
    return values


def column(source, count):
    first, rest = varint(source), [0] * (count - 1)
    present, sparse = (next(source), next(source)) if rest else (0, 0)
    for index in (i for i in range(8) if present >> i & 1):
        part = plane(source, len(rest), sparse >> index & 1)
        rest = [value | byte << 8 * index for value, byte in zip(rest, part)]
    return [first] + rest


def step(before, zigzag):
    return before + (zigzag >> 1 ^ -(zigzag & 1)) & MASK


def stored_records(block):
    """Yields each record with the id and type of the other, and of the child."""
    source = iter(block.body)
    shapes = [[varint(source) for _ in range(6)] for _ in range(varint(source))]
    known = [varint(source) for _ in range(4)] if any(s[0] in JOINT for s in shapes) else []
    other, child = known[:2], known[2:]
    period = next(source)
    order = plane(source, block.records, period > 0)
    for i in range(period or len(order), len(order)):
        order[i] = order[i] + order[i - period] & 255
    if len(shapes) > 256 and not period:
        order = [low | next(source) << 8 for low in order]
    rows = []
    for number, shape in enumerate(shapes):
        count = order.count(number)
        rows.append(zip(*[column(source, count) for _ in range(2 + shape[4]) if count]))
    time, ids, words = 0, [0] * len(shapes), [[0] * shape[4] for shape in shapes]
    for number in order:
        kind, key, flags, taskpool, _, group = shapes[number]
        time_step, id_step, *steps = next(rows[number])
        time, ids[group] = time + time_step & MASK, step(ids[group], id_step)
        words[number] = list(map(step, words[number], steps))
        other = words[number][:2] if kind in JOINT[:3] and len(words[number]) >= 2 else other
        child = [ids[group], key] if kind == SPAWNED else child
        record = Record(kind, key, flags, taskpool - 1, time, ids[group], words[number])
        yield record, (other, child)


def records(block):
    for record, (other, child) in stored_records(block):
        if record.kind not in JOINT:
            yield record
            continue
        own = record._replace(words=[])
        its = own._replace(flags=0, id=other[0], type=other[1])
        if record.kind == ENTER:
            yield from (its._replace(kind=SUSPEND), own._replace(kind=BEGIN))
        elif record.kind == LEAVE:
            yield from (own._replace(kind=END), its._replace(kind=RESUME))
        else:
            source = its._replace(flags=1) if record.kind == SPAWNED else own._replace(flags=0)
            yield source._replace(kind=LINK, words=[child[0], child[1] | own.taskpool << 32 & MASK])
