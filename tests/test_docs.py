"""The manual's examples run, its links lead somewhere, and it keeps up with the code."""

import doctest
import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from dataclasses import asdict, is_dataclass
from datetime import date, timedelta
from importlib import import_module

import click
import pytest
from PIL import Image

import daskbgi
from daskbgi import methods, synthetic
from daskbgi.cli import main
from daskbgi.core.sampling import Footage
from daskbgi.fleet.plan import settings
from daskbgi.methods.auto import rounds
from docs import make_api
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
COMMANDS = main.list_commands(None)
PUBLIC = [thing for things in make_api.PARTS.values() for thing in things]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


SMALLEST = next(code for kind, code in BLOCK.findall(read("README.md")) if kind == "toml")


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """A folder with the files that the examples name."""
    folder = tmp_path_factory.mktemp("footage")
    scene = synthetic.scene("walkers", 1, (96, 128), frames=40)
    synthetic.write_video(folder / "lobby.mp4", scene)
    (folder / "photos").mkdir()
    for number in range(1, 6):
        Image.fromarray(scene.frame(7 * number)).save(folder / f"photos/{number}.jpg")
    (folder / "stills").mkdir()
    for number in range(8):
        name = f"2026-05-0{1 + number // 2}_1{number}0000.jpg"
        Image.fromarray(scene.frame(5 * number)).save(folder / "stills" / name)
    for day in (date.today() - timedelta(days=3), "2026-05-07"):
        (door := folder / f"recordings/{day}/12/door").mkdir(parents=True)
        shutil.copy(folder / "lobby.mp4", door / "00.00.mp4")
    for name in ("nightly.toml", "p.toml"):
        (folder / name).write_text(SMALLEST)
    return folder


def examples(page):
    """Yield the arguments to Python that run each example of a page, in order."""
    for language, code in BLOCK.findall(read(page)):
        if language == "python":
            yield ["-c", code]
        elif language == "sh":
            for line in re.findall(r"(?m)^daskbgi .*", code):
                yield ["-m", *shlex.split(line, comments=True)]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(examples(page)) and page.name != "benchmarks.md"],
    ids=lambda page: page.name,
)
@pytest.mark.slow
def test_the_examples_run(page, footage, tmp_path):
    shutil.copytree(footage, tmp_path, dirs_exist_ok=True)
    for example in examples(page):
        command = [sys.executable, *example]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{example}\n{done.stderr}"


@pytest.mark.parametrize(
    "code", [code for page in PAGES for kind, code in BLOCK.findall(read(page)) if kind == "toml"]
)
def test_the_pipeline_files_load(code, tmp_path):
    cluster = tomllib.loads(code).get("cluster", {})
    for name in (value for key, value in cluster.items() if key.startswith("tls_")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "p.toml").write_text(code if "[[source]]" in code else SMALLEST + code)
    loaded = settings.load(tmp_path / "p.toml")
    assert set(cluster) <= loaded.cluster.model_fields_set


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", read(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", read(path)))
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(re.findall(r"(?m)^\| \[.*\]\(docs/(.*?)\)", read("README.md"))) == {
        page.name for page in ROOT.glob("docs/*.md")
    }


@pytest.mark.parametrize(
    ("page", "folder"), [("how-it-works", "methods/auto"), ("scenes", "scene")]
)
def test_the_map_names_modules_that_exist(page, folder):
    bases = ROOT, ROOT / "daskbgi", ROOT / "daskbgi" / folder
    for name in re.findall(r"`([\w/]+(?:\.py|/))`", read(f"docs/{page}.md")):
        assert any((base / name).exists() for base in bases), name


def test_the_map_has_every_layer_in_its_order():
    layers = tomllib.loads(read("pyproject.toml"))["tool"]["importlinter"]["contracts"][0]["layers"]
    table = read("docs/how-it-works.md").partition("## Map of the code")[2]
    rows = [set(re.findall(r"`(\w+)", row)) for row in re.findall(r"(?m)^\| (`.*?) \|", table)]
    assert rows == [set(layer.split(" | ")) for layer in reversed(layers)]


def test_the_shortest_reveal_is_as_stated():
    day = Footage(4320, 7680, 25 * 86_400, 86_400, 25)
    request = rounds.want(day, None, methods.load("auto").params())
    widest_gap = 1 / (len(request.places) - 1) + 2 * request.slack
    for page in ("README.md", "docs/how-it-works.md"):
        (stated,) = re.findall(r"([\d.]+)% of the record", read(page))
        assert 0 <= float(stated) - 100 * widest_gap < 0.1


@pytest.mark.parametrize(
    ("method", "page"), [("auto", "how-it-works"), ("multipath", "methods"), ("mrf", "methods")]
)
def test_parameters_are_listed_with_their_defaults(method, page):
    rows = re.findall(r"(?m)^\| (`.*?) \| (.*?) \|", read(f"docs/{page}.md"))
    listed = {
        pair for row in rows for pair in zip(*(cell.split(", ") for cell in row), strict=False)
    }
    for name, default in asdict(methods.load(method).params()).items():
        text = "measured" if default is None else str(default).lower().removesuffix(".0")
        assert (f"`{name}`", text) in listed


def test_the_api_page_is_current():
    assert make_api.page() == read("docs/api.md"), "run python docs/make_api.py"


def test_the_api_page_has_every_public_name():
    assert set(daskbgi.__all__) <= {thing.__name__ for thing in PUBLIC}


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_public_docstrings_are_complete(thing):
    sections = make_api.sections(thing)
    listed = make_api.entries(sections.get("Parameters") or sections.get("Attributes", ""))
    described = {name.lstrip("*") for names, _ in listed for name in names}
    if inspect.isfunction(thing):
        signature = inspect.signature(thing)
        assert described == set(signature.parameters)
        assert "Examples" in sections
        assert "Returns" in sections or signature.return_annotation is None
        assert "Raises" in sections or thing.__name__ not in daskbgi.__all__
    elif is_dataclass(thing):
        assert described == set(inspect.get_annotations(thing))


def test_every_key_of_info_is_described(footage):
    info = daskbgi.estimate(footage / "photos", scheduler="threads").info
    keys = [*info, *info["input"], *info["read"], *info["settings"], *info["confidence"]]
    assert [key for key in keys if f"`{key}`" not in read("docs/api.md")] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(name):
    command = main.get_command(None, name)
    lines = re.findall(r"(?m)^  daskbgi (.*)", command.epilog)
    assert lines
    for line in lines:
        used, *arguments = shlex.split(line)
        main.get_command(None, used).make_context(used, arguments)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_described(name):
    manual = "".join(map(read, PAGES))
    for option in main.get_command(None, name).params:
        if isinstance(option, click.Option):
            assert option.help, option.name
            assert option.opts[-1] in manual


@pytest.mark.skipif(sys.platform != "linux", reason="needs a recent bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("es", "estimate"),
        ("run --dr", "--dry-run"),
        ("estimate --method m", "multipath mrf median"),
    ],
)
def test_bash_completes(typed, offered):
    (setup,) = re.findall(r"`(eval .*bash_source.*?)`", read("docs/cli.md"))
    script = f"""{setup}
        COMP_WORDS=(daskbgi {typed}) COMP_CWORD={len(typed.split())}
        _daskbgi_completion daskbgi
        echo "${{COMPREPLY[@]}}"
    """
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = os.environ | {"PATH": path}
    assert subprocess.check_output(["bash", "-c", script], env=env, text=True).strip() == offered


@pytest.mark.parametrize(
    "module",
    [
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in sorted(ROOT.glob("daskbgi/**/*.py"))
        if ">>>" in read(path)
    ],
)
def test_docstring_examples(module):
    assert doctest.testmod(import_module(module)).failed == 0
