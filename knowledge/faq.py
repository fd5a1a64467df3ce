"""A site's existing FAQ pages: the Markdown files under `faq/` in its folder."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from knowledge.files import read_text
from knowledge.library import Library
from knowledge.markdown import Paragraph, cause_ids, front_matter, parts

SUFFIXES = (".md", ".markdown")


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
    # An editor puts a no-break space after `#` if Alt is still down.
    fields, body = front_matter(read_text(page).replace("\xa0", " "))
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
