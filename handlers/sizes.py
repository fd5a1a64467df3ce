"""Keeping within a chat service's size limits: long replies are split, never cut, and long uploads refused."""

from collections.abc import AsyncIterable, Callable, Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from bot.intake.limits import MAX_BYTES
from bot.model import Block, InputError
from knowledge.text import Span

Item = TypeVar("Item")


def fitted(blocks: Iterable[Block], fits: Callable[[Block], bool]) -> Iterator[Block]:
    """The same content, with each block that is too large halved until its parts fit."""
    for block in blocks:
        if fits(block):
            yield block
        else:
            yield from fitted(_halves(block), fits)


def pages(items: Iterable[Item], fits: Callable[[list[Item]], bool]) -> list[list[Item]]:
    result: list[list[Item]] = []
    for item in items:
        if result and fits([*result[-1], item]):
            result[-1].append(item)
        else:
            result.append([item])
    return result


async def read_upload(chunks: AsyncIterable[bytes]) -> bytes:
    """The size that an upload declares is only its sender's word."""
    content = bytearray()
    async for chunk in chunks:
        content += chunk
        if len(content) > MAX_BYTES:
            raise InputError("too_large", count=MAX_BYTES // 2**20)
    return bytes(content)


def _halves(block: Block) -> tuple[Block, Block]:
    rest = replace(block, number=None)
    if block.text and block.code:
        return replace(block, code=None), replace(rest, text=())
    if block.code:
        first, second = _cut(block.code, "\n")
        return replace(block, code=first), replace(rest, code=second)
    if middle := len(block.text) // 2:
        return replace(block, text=block.text[:middle]), replace(rest, text=block.text[middle:])
    [span] = block.text
    first, second = _cut(span.text, " ")
    return replace(block, text=(Span(first, span.style),)), replace(rest, text=(Span(second, span.style),))


def _cut(text: str, separator: str) -> tuple[str, str]:
    middle = len(text) // 2
    found = max(text.rfind(separator, 1, middle), 0) or text.find(separator, middle, -1)
    return (text[:found], text[found + 1 :]) if found > 0 else (text[:middle], text[middle:])
