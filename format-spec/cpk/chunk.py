"""Section 6: chunks."""

from .model import MAX_CELL, Stream, ceil_div, require, varint

MAX_BITMAPS = 15
PACKED = 0x80


def decode(chunk: bytes, n: int) -> list[int]:
    if not chunk:
        return [0] * n
    tag, body = chunk[0], chunk[1:]
    if tag <= MAX_BITMAPS:
        return decode_nested(body, n, tag)
    width = tag - PACKED
    require(1 <= width <= 32, "chunk-tag")
    require(len(body) == ceil_div(n * width, 8), "packed-length")
    bits = bits_of(body, n * width, "packed-padding")
    return [sum(bits[i * width + j] << j for j in range(width)) for i in range(n)]


def decode_nested(body: bytes, n: int, bitmaps: int) -> list[int]:
    cells, reached = [0] * n, list(range(n))
    stream = Stream(body, "bitmap-length")
    for _ in range(bitmaps):
        bits = bits_of(stream.take(ceil_div(len(reached), 8)), len(reached), "bitmap-padding")
        reached = [i for i, bit in zip(reached, bits, strict=True) if bit]
        for i in reached:
            cells[i] += 1

    stream.rule, i = "list-number", 0
    while stream.left():
        token = stream.varint(2)
        amount = 1 if token % 2 == 0 else 2 + stream.varint(5)
        i += token // 2
        require(i < n, "list-cell")
        cells[i] += amount
        require(cells[i] <= MAX_CELL, "list-count")
        i += 1
    return cells


def bits_of(data: bytes, count: int, padding_rule: str) -> list[int]:
    bits = [byte >> j & 1 for byte in data for j in range(8)]
    require(not any(bits[count:]), padding_rule)
    return bits[:count]


def bit_string(bits: list[int]) -> bytes:
    return bytes(sum(bit << j for j, bit in enumerate(bits[at : at + 8])) for at in range(0, len(bits), 8))


def nested(cells: list[int], bitmaps: int) -> bytes:
    chunk = bytearray([bitmaps])
    for level in range(bitmaps):
        chunk += bit_string([int(cell > level) for cell in cells if cell >= level])
    after = 0
    for i, cell in enumerate(cells):
        amount = cell - bitmaps
        if amount > 0:
            token = 2 * (i - after)
            chunk += varint(token) if amount == 1 else varint(token + 1) + varint(amount - 2)
            after = i + 1
    return bytes(chunk)


def packed(cells: list[int], width: int) -> bytes:
    return bytes([PACKED + width]) + bit_string([cell >> j & 1 for cell in cells for j in range(width)])


def encode(cells: list[int]) -> bytes:
    """The encoding that section 10 advises."""
    if not any(cells):
        return b""

    def cost(chunk: bytes) -> int:
        tag = chunk[0]
        if tag > MAX_BITMAPS:
            return len(cells) * (tag - PACKED + 4)
        return 8 * (len(chunk) - 1) + 32 * tag + 4 * sum(cell > tag for cell in cells)

    width = max(cells).bit_length()
    return min([packed(cells, width), *(nested(cells, k) for k in range(MAX_BITMAPS + 1))], key=cost)
