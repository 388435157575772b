"""Write the reference in docs/api.md from the docstrings: ``python docs/make_api.py``."""

import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

import daskbgi as d
from daskbgi import fleet, methods, synthetic
from daskbgi.core.sampling import Footage, Request
from daskbgi.core.tags import Tags
from daskbgi.methods.contract import Clip
from daskbgi.segmentation.api import Masks

PAGE = Path(__file__).with_name("api.md")
MARK = "<!-- `python docs/make_api.py` writes the rest of this page from the docstrings. -->\n"
PARTS = {
    "Functions": [
        *(d.estimate, d.ingest, d.foreground, d.series, d.evaluate),
        *(d.run, d.status, d.changes, d.open_results),
    ],
    "What they return": [d.Result, Tags, Masks, fleet.Summary, fleet.Outcome],
    "Error classes": [d.DaskbgiError, d.InputError, d.UsageError, d.SetupError],
    "Writing a method, with `daskbgi.methods`": [
        *(methods.Method, methods.spread, methods.stack, methods.Tile, methods.Picture),
        *(Footage, Request, Clip),
    ],
    "Generated scenes, with `daskbgi.synthetic`": [
        *(synthetic.scene, synthetic.day, synthetic.write_video),
        *(synthetic.GeneratedScene, synthetic.GeneratedDay),
    ],
}
HEADS = {
    "Parameters": "| Parameter | Meaning |",
    "Attributes": "| Attribute | Meaning |",
    "Returns": "| Returns | Meaning |",
    "Raises": "| Raises | When |",
}


def sections(thing):
    """Return the numpydoc sections of a docstring by their titles. The opening has an empty one."""
    parts = ["", *re.split(r"\n\n(\w+)\n-+\n", inspect.getdoc(thing))]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def entries(section):
    """Return the names and the text of each entry in a section."""
    found = re.findall(r"(?m)^(\S.*)\n((?: .*\n?)+)", section)
    return [(names.split(", "), " ".join(text.split())) for names, text in found]


def members(thing):
    """Yield how each public method or property of a class is written, and its first sentences."""
    for name, member in vars(thing).items():
        if not name.startswith("_") and name not in getattr(thing, "__annotations__", ()):
            if isinstance(member, property | cached_property):
                yield [name], sections(member)[""]
            elif inspect.isfunction(member):
                yield [re.sub(r"self(, )?", "", call(member))], sections(member)[""]


def call(function):
    """Return a function's name and signature, without types."""
    bare = [
        one.replace(annotation=one.empty) for one in inspect.signature(function).parameters.values()
    ]
    return function.__name__ + re.sub(
        r"<function .*?>(?=[,)])", "...", str(inspect.Signature(bare))
    )


def markdown(text):
    """Turn a docstring's markup into Markdown, with links to what this page and the manual hold."""
    text = re.sub(r":(?:func|class):`(?:\w+\.)*(\w+)`", lambda m: link(m[1]), text)
    text = re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text)
    return re.sub(r":meth:(?=`)", "", text).replace("``", "`")


def link(name):
    return f"[`{name}`](#{name.lower()})"


def describe(thing):
    """Yield the paragraphs about one function or class."""
    yield f"### {thing.__name__}"
    if inspect.isfunction(thing):
        yield f"```text\n{textwrap.fill(call(thing), 100, subsequent_indent='    ')}\n```"
    for title, text in sections(thing).items():
        if title in HEADS:
            rows = entries(text) + (list(members(thing)) if title == "Attributes" else [])
            lines = [f"| `{'`, `'.join(names)}` | {markdown(says)} |" for names, says in rows]
            yield "\n".join([HEADS[title], "|---|---|", *lines])
        elif title == "Examples":
            yield "```pycon\n" + re.sub(r" +# doctest:.*", "", text) + "\n```"
        else:
            yield markdown(text)


def page():
    """Return the page, with its written opening and a fresh reference."""
    paragraphs = []
    for title, things in PARTS.items():
        paragraphs += [f"## {title}", ", ".join(link(thing.__name__) for thing in things)]
        paragraphs += [paragraph for thing in things for paragraph in describe(thing)]
    opening = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return opening + MARK + "\n" + "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
