"""Whole runs, on the package's two worker processes."""

import json
import os
import re
import shutil
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import daskbgi
from daskbgi.cli import main
from daskbgi.fleet.plan import settings
from daskbgi.runtime.connection import Connection
from daskbgi.sources.recorders.layouts import PRESETS
from tests.conftest import ROOT
from tests.fleet.making import DAY, clip, encoded, error, lit, states, view, with_van
from tests.runtime.services import until

pytestmark = pytest.mark.usefixtures("cluster")
NEXT = "2026-05-18"


def command(*arguments):
    return CliRunner().invoke(main, [str(one) for one in arguments], catch_exceptions=False)


def test_the_nightly_file_makes_the_layout_that_the_manual_promises(site):
    shutil.copy(ROOT / "pipelines/nightly.toml", site.file)
    yesterday = datetime.now(ZoneInfo("Europe/Madrid")).date() - timedelta(days=1)
    footage = site.root / f"{yesterday}/12/door/00.00.mp4"
    footage.parent.mkdir(parents=True)
    footage.write_bytes(clip())

    plan = command("run", site.file, "--dry-run")
    assert f"door    {yesterday}T00:00:00+0" in plan.stdout and "memory up to" in plan.stdout
    assert not site.output.exists()
    assert command("run", site.file).stdout == "cameras: 1; camera-days: 1 done, 6 empty\n"

    record, day = site.result("door", yesterday), site.output / f"door/{yesterday}"
    assert {"background.png", "confidence.png", "variance.tif", "states"} < set(os.listdir(day))
    assert {"coverage", "skipped", "settings", "version", "confidence", "timings"} < set(record)
    assert record["inputs"]["first"] == f"{yesterday}/12/door/00.00.mp4"
    alone = daskbgi.estimate(footage, scheduler="threads").image
    assert np.array_equal(Image.open(day / "background.png"), alone)
    assert np.array_equal(Image.open(site.output / "door/latest.png"), alone)
    assert "door/thumbnail.jpg" in (site.output / "index.html").read_text()
    with Image.open(site.output / "door/thumbnail.jpg") as thumbnail:
        assert thumbnail.format == "JPEG"


def test_the_manuals_examples(site, monkeypatch, capsys):
    manual = (ROOT / "docs/pipelines.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    (site.folder / "p.toml").write_text(blocks["toml"])
    (site.root / "2026-05-07/12/door").mkdir(parents=True)
    (site.root / "2026-05-07/12/door/00.00.mp4").write_bytes(clip())
    monkeypatch.chdir(site.folder)
    exec(blocks["python"], {})
    assert capsys.readouterr().out == "True [] []\n[('door', 'ok')]\n"
    assert all(f"`{templates[0]}`" in manual for templates in PRESETS.values())
    assert all(re.search(rf"`\W*{key}\b", manual) for key in settings.Pipeline.model_fields)


def test_the_optional_lines_of_the_nightly_file_are_valid(site):
    text = (ROOT / "pipelines/nightly.toml").read_text()
    lines = [
        line[2:] if line[:2] == "# " and {*line} & {*"=["} else line for line in text.split("\n")
    ]
    site.file.write_text("\n".join(lines))
    assert settings.load(site.file).camera["door"].samples == 200


@pytest.mark.parametrize("prefix", ["", "bucket://"])
def test_a_rerun_does_only_what_is_missing_new_or_set_otherwise(site, prefix):
    places = {"root": f"{prefix}{site.root}", "output": f"{prefix}{site.output}"}
    site.configure(**places)

    def run(**options):
        (outcome,) = daskbgi.run(site.file, date=DAY, **options).days
        return outcome.state, site.result("door")["inputs"]["files"]

    first, second = site.record("door", time="100000"), site.record("door", time="110000")
    assert run() == ("done", 2)
    made = site.result("door")["id"]
    os.utime(first, (0, 0))
    site.configure("accept_after = 2\nretries = 0\nparams = {block = 8}", **places)
    assert run() == ("current", 2) and site.result("door")["id"] == made

    third = site.record("door", time="120000")
    assert run() == ("done", 3)
    site.configure('method = "median"', **places)
    assert run() == ("done", 3) and site.result("door")["settings"]["method"] == "median"
    (site.output / "door" / DAY / "background.png").unlink()
    assert run() == ("done", 3)

    first.unlink()
    second.unlink()
    assert run() == ("current", 3)
    fourth = site.record("door", time="130000")
    assert run() == ("kept", 3)
    site.configure(**places)
    assert run() == ("kept", 3)
    assert run(force=True) == ("done", 2)
    third.unlink()
    fourth.unlink()
    assert run(force=True) == ("current", 2)


def test_more_bytes_of_less_readable_footage_replace_nothing(site):
    long = site.record("door", data=clip(frames=20))
    daskbgi.run(site.file, date=DAY)
    made = site.result("door")["id"]
    long.write_bytes(clip() + bytes(len(clip(frames=20))))
    assert states(daskbgi.run(site.file, date=DAY)) == {("door", DAY): "kept"}
    assert site.result("door")["id"] == made


def test_footage_that_has_become_unreadable_replaces_nothing(site):
    paths = [site.record("door", time=f"{hour}0000") for hour in (10, 11, 12)]
    daskbgi.run(site.file, date=DAY)
    for path in paths[1:]:
        path.write_bytes(bytes(len(clip())))
    site.configure('method = "median"')
    assert states(daskbgi.run(site.file, date=DAY)) == {("door", DAY): "kept"}


def test_a_day_is_made_from_its_own_hours_alone(site):
    site.record("late", time="235959", data=encoded([view(1)] * 5 + [view(2)] * 20))
    site.record("long", time="075956", data=encoded([view(2)] * 20 + [view(1)] * 5))
    site.record("early", time="070000")
    site.configure(tables='[camera.long]\nhours = "8-18"\n[camera.early]\nhours = "8-18"')
    assert states(daskbgi.run(site.file, date=DAY)) == {
        ("late", DAY): "done",
        ("long", DAY): "done",
    }
    for camera in ("late", "long"):
        assert error(site.output / camera / DAY / "background.png", view(1)) < 0.01


def test_files_that_are_longer_than_their_names_allow_still_give_a_result(site):
    for second in range(3):
        site.record("door", time=f"12000{second}", data=clip(frames=20))
    assert states(daskbgi.run(site.file, date=DAY)) == {("door", DAY): "done"}


def test_damaged_files_are_named_and_any_readable_footage_gives_a_result(site):
    site.record("door", time="100000", data=b"")
    site.record("door", time="110000", data=clip(frames=1))
    site.record("door", time="120000", data=b"not a video")
    site.record("junk", data=b"not a video")
    done = command("run", site.file, "--date", DAY)
    assert done.exit_code == 1 and done.stderr.endswith("daskbgi: failed: junk\n")
    skipped = {one["source"][-10:] for one in site.result("door")["skipped"]}
    assert skipped == {"100000.mp4", "120000.mp4"}


def test_a_van_a_move_and_a_silent_camera_reach_the_operator(site):
    dusk = {"gain": 0.8, "tint": (1.1, 1, 0.9)}
    for camera in ("door", "gone", "turned"):
        site.record(camera)
    site.record("door", NEXT, data=encoded([lit(with_van(view()), **dusk)] * 5))
    site.record("turned", NEXT, data=clip(2))
    site.record("junk", NEXT, data=b"not a video")
    daskbgi.run(site.file, date=DAY)
    shutil.rmtree(site.root / "gone")
    summary = daskbgi.run(site.file, date=NEXT)
    assert summary.warnings == [
        f"gone {NEXT}: silent: no recordings",
        f"turned {NEXT}: moved: the view is not that of {DAY}",
    ]
    assert error(site.output / "door/latest.png", lit(view(), **dusk)) < 0.01
    assert error(site.output / "door" / NEXT / "background.png", lit(view(), **dusk)) > 0.08
    assert error(site.output / "turned/latest.png", view(2)) < 0.01

    daskbgi.run(site.file, date=DAY)  # an earlier day does not hide the later one's news
    report = json.loads(command("status", site.file, "--json").stdout)
    found = [(row["camera"], row["status"], row["latest"]) for row in report["cameras"]]
    assert found == [
        ("junk", "failed", None),
        ("gone", "silent", DAY),
        ("turned", "moved", NEXT),
        ("door", "ok", NEXT),
    ]
    assert command("status", site.file).stdout.split("\n")[2].split()[:3] == [
        "gone",
        "silent",
        NEXT,
    ]
    command("status", site.file, "--prometheus", site.folder / "fleet.prom")
    metrics = (site.folder / "fleet.prom").read_text()
    assert f'_camera_status{{output="{site.output}",camera="gone",status="silent"}} 1\n' in metrics
    assert f'daskbgi_last_run_success{{output="{site.output}"}} 1\n' in metrics

    site.configure('exclude = ["gone", "junk", "turned"]')
    assert daskbgi.run(site.file, date=NEXT).warnings == []
    assert "gone" not in (site.output / "index.html").read_text()


def test_camera_names_stay_text_and_inside_the_output(site):
    names = ["index.html", '<b>"é" [1] 100%\\', "two\nlines", os.fsdecode(b"caf\xe9")]
    for name in names:
        site.record(name)
    done = command("run", site.file, "--date", DAY)
    assert done.exit_code == 0 and len(done.stderr.splitlines()) == len(names)
    assert len(list(site.output.glob("*/latest.png"))) == len(names)
    assert '<b>"' not in (site.output / "index.html").read_text()
    assert len(command("status", site.file).stdout.splitlines()) == len(names) + 3
    metrics = command("status", site.file, "--prometheus").stdout
    assert r'camera="<b>\"é\" [1] 100%\\"' in metrics and r'camera="two\nlines"' in metrics


def test_a_missing_source_or_a_blocked_folder_stops_no_other_camera(site):
    site.record("door")
    site.record("blocked")
    site.output.mkdir()
    (site.output / "blocked").write_text("in the way")
    site.configure(tables='[[source]]\nroot = "unmounted"\nlayout = "frigate"')
    summary = daskbgi.run(site.file, date=DAY)
    assert states(summary) == {("blocked", DAY): "failed", ("door", DAY): "done"}
    assert "unmounted: it is missing" in summary.errors[0]


def test_only_so_many_camera_days_are_in_flight_and_nothing_stays_behind(
    site, cluster, monkeypatch
):
    sent, most, call = [], [], Connection.call

    def counted(*arguments):
        sent.append(call(*arguments))
        most.append(sum(not future.done() for future in sent))
        return sent[-1]

    monkeypatch.setattr(Connection, "call", counted)
    for number in range(6):
        site.record(f"camera{number}")
    site.configure('in_flight = 2\nscratch = "scratch"\nmethod = "median"')
    assert daskbgi.run(site.file, date=DAY).ok
    assert len(most) >= 6 and max(most) == 2
    assert os.listdir(site.folder / "scratch") == []
    until(lambda: not any(cluster.who_has().values()), 10)  # a release takes a moment to arrive


def test_the_record_of_a_day_of_ten_second_files_stays_small(site):
    first = site.record("door", time="000000")
    for second in range(10, 86_400, 10):
        os.link(first, first.with_name(f"{datetime.min + timedelta(seconds=second):%H%M%S}.mp4"))
    site.configure("samples = 4")
    assert daskbgi.run(site.file, date=DAY).ok
    assert site.result("door")["inputs"]["files"] == 8640
    assert (site.output / "door" / DAY / "result.json").stat().st_size < 5000


def test_exit_statuses(site):
    site.record("door")
    assert command("run", site.file, "--date", "17/05/2026").exit_code == 2
    assert command("run", site.folder / "missing.toml").exit_code == 2
    assert command("status", site.file).stdout.startswith("no results in")
    site.configure(output="pipeline.toml/under-a-file")
    done = command("run", site.file, "--date", DAY)
    assert done.exit_code == 3 and done.stderr.count("\n") == 1


def test_days_that_have_not_begun_hide_no_real_ones(site):
    today = datetime.now(ZoneInfo("Europe/Madrid")).date()
    site.record("door", today)
    assert not daskbgi.run(site.file, start=today, end=today + timedelta(days=20)).warnings
    assert daskbgi.status(site.file)["cameras"][0]["history"][str(today)] == "ok"


def test_pruning_that_uncovers_an_earlier_recording_is_no_news(site):
    site.configure('hours = "12:00-13:00"')
    site.record("door", time="110000", data=clip(frames=9))
    pruned = site.record("door", time="120000")
    site.record("door", time="121000")
    daskbgi.run(site.file, date=DAY)
    pruned.unlink()
    assert states(daskbgi.run(site.file, date=DAY)) == {("door", DAY): "current"}


def test_a_wrong_scratch_url_stops_this_run_and_no_later_one(site):
    site.record("door")
    site.configure('scratch = "nothing://scratch"')
    with pytest.raises(daskbgi.SetupError, match="nothing://scratch"):
        daskbgi.run(site.file, date=DAY)
    site.configure()
    assert daskbgi.run(site.file, date=DAY).ok


def test_a_copied_folder_or_an_edited_record_harms_no_other_camera(site):
    site.record("door"), site.record("yard")
    daskbgi.run(site.file, date=DAY)
    shutil.copytree(site.output / "door", site.output / "door.old")
    assert [row["camera"] for row in daskbgi.status(site.file)["cameras"]] == ["door", "yard"]
    edited = site.result("yard") | {"settings": None}
    (site.output / "yard" / DAY / "result.json").write_text(json.dumps(edited))
    found = states(daskbgi.run(site.file, date=DAY))
    assert found == {("door", DAY): "current", ("yard", DAY): "done"}


def test_asking_for_an_excluded_camera_says_so(site):
    site.record("door"), site.record("yard")
    site.configure('exclude = "door"')
    with pytest.raises(daskbgi.InputError, match="exclude"):
        daskbgi.run(site.file, date=DAY, cameras="door")


def test_a_result_folder_of_format_1_is_read_and_built_upon(site):
    """``format-1`` stands for what users have stored: it must never be made again."""
    shutil.copytree(ROOT / "tests/fleet/format-1", site.output)
    report = daskbgi.status(site.file)
    assert report["last_run"]["ok"] and report["cameras"][0]["history"] == {DAY: "ok"}
    stored = site.output / "door" / DAY
    size = json.loads((stored / "result.json").read_text())["inputs"]["bytes"]
    empty = np.asarray(Image.open(stored / "background.png"))
    site.record("door", data=bytes(size))
    site.record("door", NEXT, data=encoded([with_van(empty)] * 5))
    summary = daskbgi.run(site.file, start=DAY, end=NEXT)
    assert states(summary) == {("door", DAY): "current", ("door", NEXT): "done"}
    assert error(site.output / "door/latest.png", empty) < 0.002
