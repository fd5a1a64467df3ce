"""An answer on a terminal."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text as Styled

from bot.model import Answer, Block
from bot.reply.plain import directed, starts_paragraph
from knowledge.text import Text

_WIDTH = 100
_ROLE_STYLES = {"headline": "bold", "note": "dim"}
_SPAN_STYLES = {"code": "cyan"}
_COMMAND_STYLES = {"fix": "bold green", "edit": "green", "inspect": "cyan", "example": "cyan", None: "yellow"}


def show(answer: Answer, *, more: bool, hint: Text) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, _WIDTH)
    blocks = [block for block in answer.blocks if more or not block.more]
    if len(blocks) < len(answer.blocks):
        blocks.append(Block("note", hint))
    for place, block in enumerate(blocks):
        if place and starts_paragraph(block, blocks[place - 1]):
            console.print()
        _print_words(console, block, answer.right_to_left)
        for line in (block.code or "").splitlines():
            # The terminal folds a long command itself, so that it is copied as one line.
            code = Styled(line, _COMMAND_STYLES[block.kind])
            code.highlight_regex(r"<[A-Z][A-Z0-9_]*>", "reverse")
            console.print(Styled("    ") + code, soft_wrap=True)


def _print_words(console: Console, block: Block, right_to_left: bool) -> None:
    words = Styled(style=_ROLE_STYLES.get(block.role, ""))
    if right_to_left:
        words.append(directed(block.text, right_to_left))
    for span in () if right_to_left else block.text:
        words.append(span.text, _SPAN_STYLES.get(span.style))
    if not block.number:
        console.print(words)
        return
    first, *others = words.wrap(console, console.width - 3)
    console.print(Styled(f"{block.number}. ", "dim") + first, soft_wrap=True)
    for line in others:
        console.print(Padding.indent(line, 3))
