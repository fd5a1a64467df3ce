"""A site's existing FAQ pages: the Markdown files under `faq/` in its folder."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from knowledge.library import Library
from knowledge.markdown import Paragraph, cause_ids, front_matter, parts
from knowledge.schema import KnowledgeError

SUFFIXES = (".md", ".markdown")
LARGEST_PAGE = 2**20


class FaqSection(Struct, frozen=True):
    title: str
    paragraphs: tuple[Paragraph, ...]
    place: str
    """The section's URL, or else its file within the site's folder."""
    causes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join(paragraph.text for paragraph in self.paragraphs)


def pages(library: Library) -> list[Path]:
    if library.site is None:
        return []
    found = (path for path in (library.site / "faq").rglob("[!.]*") if path.suffix.lower() in SUFFIXES)
    return sorted(path for path in found if path.is_file())


def sections(page: Path, library: Library) -> Iterator[FaqSection]:
    fields, body = front_matter(_text_of(page))
    relative = page.relative_to(library.roots[-1] / "faq")
    url = fields.get("url", "")
    if not url.startswith(("http://", "https://")):
        template = str(library.site_values.get("faq_url", ""))
        url = template.replace("{page}", quote(relative.with_suffix("").as_posix()))
    for part in parts(body):
        if part.paragraphs:
            yield FaqSection(
                part.heading or fields.get("title") or page.stem.replace("-", " ").replace("_", " "),
                tuple(part.paragraphs),
                f"{url}#{part.anchor}" if url and part.anchor else url or f"faq/{relative.as_posix()}",
                (*part.causes, *cause_ids(fields.get("causes", ""))),
            )


def _text_of(page: Path) -> str:
    try:
        if page.stat().st_size > LARGEST_PAGE:
            raise KnowledgeError(f"{page}: larger than {LARGEST_PAGE // 2**20} MB; split it")
        content = page.read_bytes()
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return content.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise KnowledgeError(f"{page}: save this file as UTF-8") from error
    except OSError as error:
        raise KnowledgeError(f"{page}: {error.strerror}") from error
