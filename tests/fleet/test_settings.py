from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest

from daskbgi import UsageError
from daskbgi.fleet.plan import settings
from daskbgi.sources.recorders.days import Hours, choose_days, parse_hours, window

SMALLEST = """output = "backgrounds"
timezone = "Europe/Madrid"

[[source]]
root = "recordings/a"
layout = "frigate"
"""


def load(folder, text):
    (folder / "p.toml").write_bytes(text.encode() if isinstance(text, str) else text)
    return settings.load(folder / "p.toml")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SMALLEST,
        SMALLEST.replace("\n", "\r\n"),
        SMALLEST.replace("\n", "\r"),
        SMALLEST.replace('"recordings/a"', r"'.\recordings\a'"),
        SMALLEST.replace("recordings/a", " recordings/a/ "),
        SMALLEST.replace("Europe/Madrid", "europe/madrid"),
        SMALLEST.replace("frigate", "Frigate"),
        SMALLEST.replace("[[source]]", "[source]"),
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, text):
    pipeline = load(tmp_path, text)
    assert pipeline.output == str(tmp_path / "backgrounds")
    assert pipeline.timezone == ZoneInfo("Europe/Madrid")
    assert pipeline.source[0].root == str(tmp_path / "recordings/a")
    assert str(pipeline.source[0].clock(pipeline.timezone)) == "UTC"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALLEST.replace("output", "ouput"), "unknown key ouput (did you mean output?)"),
        (SMALLEST.replace("layout", "layot"), "source[1].layot (did you mean layout?)"),
        (SMALLEST.replace("source", "sources"), "did you mean source?"),
        (SMALLEST + "[cluster]\nworker = 2", "cluster.worker (did you mean workers?)"),
        (SMALLEST + "[camera.door]\nsample = 2", "camera.door.sample (did you mean samples?)"),
        (SMALLEST + "retries = 2", "retries belongs at the top"),
        ("workers = 2\n" + SMALLEST, "belongs under [cluster]"),
        (SMALLEST.replace('timezone = "Europe/Madrid"', ""), "timezone is missing"),
        (SMALLEST.replace("Europe/Madrid", "Madrid"), "did you mean Europe/Madrid?"),
        (SMALLEST.replace("frigate", "frigat"), "did you mean frigate?"),
        (SMALLEST.replace("frigate", "{camera}/%H.mp4"), "does not give a date"),
        (SMALLEST.replace("frigate", "{cam}/%Y%m%d.mp4"), "has no {cam}"),
        (SMALLEST.replace("frigate", "../%Y%m%d.mp4"), "stays under root"),
        (SMALLEST + 'name = "../up"', "source[1].name"),
        (SMALLEST + 'camera = "door"', "names its cameras"),
        (SMALLEST + 'hours = "8-25"', "source[1].hours"),
        (SMALLEST + "samples = 0", "source[1].samples"),
        (SMALLEST + '[camera.door]\nmethod = "mean"', "camera.door: unknown method"),
        (SMALLEST + "[params]\nblok = 8", "did you mean block?"),
        (SMALLEST.replace('"frigate"', "frigate"), "text goes in quotes"),
        (SMALLEST.replace('"frigate"', "“frigate”"), "use straight quotes"),
        (SMALLEST.replace("recordings/a", r"cams\data"), "single quotes"),
        (SMALLEST.replace("recordings/a", r"cams\new"), "single quotes"),
        (SMALLEST.replace("recordings/a", "D:/cams"), "is a Windows path"),
        (SMALLEST.replace("recordings/a", "$NO_SUCH_NAME/a"), "is not set"),
        (SMALLEST.encode("utf-16"), "save it as UTF-8"),
        (b" " * 5_000_000, "too large"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_mistake_is_named_in_one_line(tmp_path, text, message):
    with pytest.raises(UsageError) as caught:
        load(tmp_path, text)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("url", ["s3://key:hun/ter2@bucket/x", "https://host/x?token=hun/ter2"])
def test_a_secret_in_a_url_is_refused_and_not_repeated(tmp_path, url):
    with pytest.raises(UsageError, match="password or token") as caught:
        load(tmp_path, SMALLEST.replace("backgrounds", url))
    assert "ter2" not in str(caught.value)


def test_a_camera_overrides_its_source_and_that_the_file(tmp_path):
    text = "samples = 5\naccept_after = 2\nparams = {block = 16}\n" + SMALLEST + "samples = 6\n"
    pipeline = load(
        tmp_path, text + '[camera.door]\nmethod = "median"\nhours = [08:00:00, 18:00:00]'
    )
    door, yard = (pipeline.recipe(pipeline.source[0], name) for name in ("door", "yard"))
    assert (door.method, door.samples, door.accept_after, door.params) == ("median", 6, 2, {})
    assert (yard.method, yard.samples, yard.params) == ("auto", 6, {"block": 16})
    assert (door.hours, yard.hours) == (parse_hours("8-18"), Hours())


def test_a_pattern_sets_many_cameras_and_yields_to_a_name(tmp_path):
    tables = '[camera.lot-1]\nsamples = 1\n[camera."lot-*"]\nsamples = 2\naccept_after = 5'
    pipeline = load(tmp_path, SMALLEST + tables)
    found = [pipeline.recipe(pipeline.source[0], name) for name in ("lot-1", "lot-2", "door")]
    assert [(one.samples, one.accept_after) for one in found] == [(1, 5), (2, 5), (None, 3)]


@pytest.mark.parametrize(
    "value",
    ["08:00-18:00", "8-18", "8:00 – 18:00", "8am to 6 PM", "8h-18h", "08.00-18.00", [8, 18]],
)
def test_hours_as_people_type_them(value):
    assert parse_hours(value) == (timedelta(hours=8), timedelta(hours=18))


@pytest.mark.parametrize("value", ["8", "8-8", "8:60-9", "1-5pm", "13pm-2pm", "9-5", [8], 8])
def test_unclear_hours_are_refused(value):
    with pytest.raises(ValueError, match="08:00-18:00"):
        parse_hours(value)


@pytest.mark.parametrize(
    ("day", "hours", "length"),
    [
        ("2026-03-29", "0-24", 23),
        ("2026-10-25", "0-24", 25),
        ("2026-10-25", "8-18", 10),
        ("2026-10-24", "22:00-06:00", 9),
    ],
)
def test_windows_follow_the_wall_clock(day, hours, length):
    start, end = window(date.fromisoformat(day), ZoneInfo("Europe/Madrid"), parse_hours(hours))
    assert end - start == timedelta(hours=length)


def days(day=None, first=None, last=None):
    return [one.day for one in choose_days(day, first, last, today=date(2026, 5, 20), catch_up=7)]


def test_the_days_asked_for():
    assert days() == [13, 14, 15, 16, 17, 18, 19]
    assert days("2026-5-3") == days("20260503") == days(date(2026, 5, 3)) == [3]
    assert (days("Today"), days("yesterday")) == ([20], [19])
    assert days(first="2026/05/18") == [18, 19]
    assert days(first="2026-05-01", last="2026-05-02") == [1, 2]


@pytest.mark.parametrize(
    "wrong",
    [
        ("03/05/2026",),
        ("2026-02-30",),
        ("2026-05-03", "2026-05-01"),
        (None, None, "2026-05-01"),
        (None, "2026-05-03", "2026-05-01"),
        (None, "1026-05-03"),
    ],
)
def test_wrong_days_are_refused(wrong):
    with pytest.raises(UsageError):
        days(*wrong)
