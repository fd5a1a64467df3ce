"""An HTML mail as the text that its reader saw."""

import re

from selectolax.lexbor import LexborHTMLParser

from bot.intake.limits import MAX_HTML_ATTRIBUTES, MAX_HTML_ELEMENTS
from bot.model import InputError

_START = re.compile(r"\s*<(!doctype html|html|head|body|div|p|pre|meta|table)[\s>]", re.IGNORECASE)
_ELEMENT = re.compile(r"<(?!br\b)[a-z]", re.IGNORECASE)
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
# The group is one attribute more than is allowed.
_TAG = re.compile(rf"</?[a-z][^\s/>]*+(?:{_ATTRIBUTE}){{0,{MAX_HTML_ATTRIBUTES}}}+({_ATTRIBUTE})?", re.IGNORECASE)
_BLOCKS = "p, div, pre, tr, li, blockquote, table, hr, h1, h2, h3, h4"
# Private-use marks hold the layout while the source's own white space is collapsed.
_BREAK, _EDGE, _SPACE = "\ue000", "\ue001", "\ue002"


def looks_like_html(text: str) -> bool:
    return _START.match(text) is not None


def html_to_text(html: str) -> str:
    # For each end tag, the parser looks through all open elements.
    if max(len(_ELEMENT.findall(html)), html.count("</")) > MAX_HTML_ELEMENTS:
        raise InputError("html_too_large", count=MAX_HTML_ELEMENTS)
    if any(_TAG.findall(html)):
        raise InputError("too_many_parameters", count=MAX_HTML_ATTRIBUTES)
    page = LexborHTMLParser(html)
    page.strip_tags(["head", "style", "script"])
    for block in page.css("pre:not(pre pre), [style*='white-space']:not([style*='white-space'] *)"):
        if block.tag == "pre" or "pre" in (block.attributes.get("style") or ""):
            for node in [node for node in block.traverse(include_text=True) if node.is_text_node]:
                node.replace_with(node.text().expandtabs().replace("\n", _BREAK).replace(" ", _SPACE))
    for node in page.css("br"):
        node.insert_before(_BREAK)
    for node in page.css("td, th"):
        node.insert_after(_SPACE)
    for node in page.css(_BLOCKS):
        node.insert_before(_EDGE)
        node.insert_after(_EDGE)
    text = re.sub(r"[ \t\r\n]+", " ", page.body.text() if page.body else "")
    text = re.sub(f" ?([{_BREAK}{_EDGE}]) ?", r"\1", text)
    text = re.sub(f"{_BREAK}?{_EDGE}+", "\n", text)
    return text.replace(_BREAK, "\n").replace(_SPACE, " ")
