"""Results that must not be lost, and faults that must show, through whole runs."""

import json
import shutil
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import daskbgi
from daskbgi.cli import main
from tests.fleet.making import DAY, clip, encoded, states, view, with_van

pytestmark = [pytest.mark.usefixtures("cluster"), pytest.mark.slow]
NEXT, THIRD = "2026-05-18", "2026-05-19"


def command(*arguments):
    return CliRunner().invoke(main, [str(one) for one in arguments], catch_exceptions=False)


def rows(site):
    return {row["camera"]: row for row in daskbgi.status(site.file)["cameras"]}


@pytest.mark.parametrize("name", ["preview.png", "confidence.png", "result.json"])
def test_a_lost_file_is_made_again_but_never_from_less_footage(site, name):
    paths = [site.record("door", time=f"{hour}0000") for hour in (10, 11, 12)]
    day = site.output / "door" / DAY
    daskbgi.run(site.file, date=DAY)
    (day / name).unlink()
    assert states(daskbgi.run(site.file, date=DAY)) == {("door", DAY): "done"}
    good = (day / "background.png").read_bytes()
    (day / name).unlink()
    shutil.rmtree(site.output / "door/history")
    paths[0].unlink(), paths[1].unlink(), paths[2].write_bytes(clip(2))
    (outcome,) = daskbgi.run(site.file, date=DAY).days
    assert outcome.state == ("failed" if name == "result.json" else "kept")
    assert (day / "background.png").read_bytes() == good and "--force" in outcome.reason
    assert (site.output / "door/latest.png").read_bytes() == good


@pytest.mark.parametrize("day", [DAY, NEXT])
def test_another_pipelines_camera_of_the_same_name_replaces_nothing(site, day):
    site.record("door")
    daskbgi.run(site.file, date=DAY)
    made, picture = site.result("door"), (site.output / "door/latest.png").read_bytes()
    site.root = site.folder / "other"
    site.configure(root="other")
    site.record("door", day, data=clip(2, frames=9))
    (outcome,) = daskbgi.run(site.file, date=day).days
    assert outcome.state == "failed" and "its own name" in outcome.reason
    assert (site.result("door"), (site.output / "door/latest.png").read_bytes()) == (made, picture)
    assert daskbgi.run(site.file, date=day, force=True).ok


def test_a_renamed_root_changes_nothing_and_a_camera_that_stops_then_is_silent(site):
    site.record("door"), site.record("yard")
    daskbgi.run(site.file, date=DAY)
    site.root = site.root.rename(site.folder / "renamed")
    shutil.rmtree(site.root / "yard")
    site.configure(root="renamed")
    for day in (NEXT, THIRD):
        site.record("door", day)
        assert daskbgi.run(site.file, start=DAY, end=day).ok
    found = {name: (row["status"], row["date"], row["since"]) for name, row in rows(site).items()}
    assert found == {"yard": ("silent", THIRD, NEXT), "door": ("ok", THIRD, DAY)}


def test_another_pipelines_cameras_are_not_silent(site):
    site.record("door")
    daskbgi.run(site.file, date=DAY)
    site.root = site.folder / "other"
    site.configure(root="other")
    site.record("yard", NEXT)
    assert daskbgi.run(site.file, date=NEXT).warnings == []


@pytest.mark.parametrize("day", [DAY, NEXT])
def test_a_source_that_is_down_is_named_as_the_cause(site, day):
    site.record("door")
    daskbgi.run(site.file, date=DAY)
    away = site.root.rename(site.folder / "away")
    site.root.mkdir()
    assert not daskbgi.run(site.file, date=day).ok
    row, page = rows(site)["door"], (site.output / "index.html").read_text()
    assert row["status"] == "failed" and "cannot be listed" in row["notes"][0]
    assert "1 with errors" in page and "fine" not in page and str(site.folder) not in page
    assert (
        '"} 0\n' in command("status", site.file, "--prometheus").stdout.split("_success{")[1][:200]
    )
    away.replace(site.root)
    site.record("door", NEXT)
    assert daskbgi.run(site.file, start=DAY, end=NEXT).ok
    assert rows(site)["door"]["history"] == {DAY: "ok", NEXT: "ok"}


def test_a_run_that_cannot_start_is_recorded_as_failed(site):
    site.record("door")
    daskbgi.run(site.file, date=DAY)
    site.configure('scratch = "nothing://scratch"')
    with pytest.raises(daskbgi.SetupError):
        daskbgi.run(site.file, date=DAY)
    assert not daskbgi.status(site.file)["last_run"]["ok"]
    assert "Protocol not known: nothing" in (site.output / "index.html").read_text()


def test_the_age_does_not_rise_while_the_nights_run_is_still_to_come(site):
    day = datetime.now(ZoneInfo("Europe/Madrid")).date() - timedelta(days=2)
    site.record("door", day)
    daskbgi.run(site.file, date=day)
    assert rows(site)["door"]["age_days"] == 1
    path = site.output / ".daskbgi/last-run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"finished": f"{day}T03:00+00:00"}))
    assert rows(site)["door"]["age_days"] == 2


def edits(content):
    """Yield copies of some JSON in which one key is renamed, or holds something else."""
    items = content.items() if isinstance(content, dict) else []
    for key, value in items:
        yield {(f"{key}_" if name == key else name): one for name, one in content.items()}
        yield from (content | {key: other} for other in (None, "x", [1], *edits(value)))
    if isinstance(content, list) and content:
        yield from ([*content[:-1], other] for other in edits(content[-1]))


def test_no_edit_of_a_stored_key_gives_a_traceback_or_lasting_harm(site):
    site.record("door")
    site.record("door", NEXT, data=encoded([with_van(view())] * 5))
    daskbgi.run(site.file, start=DAY, end=THIRD)
    shutil.rmtree(site.root / "door" / DAY), shutil.rmtree(site.root / "door" / NEXT)
    good = {path: path.read_bytes() for path in site.output.rglob("*") if path.is_file()}
    random = np.random.default_rng(0)
    for path in sorted(path for path in good if path.suffix == ".json"):
        for edited in random.permutation(np.array([*edits(json.loads(good[path]))]))[:12]:
            for one, data in good.items():
                one.write_bytes(data)
            path.write_text(json.dumps(edited))
            for words in (["status"], ["status", "--prometheus"], ["changes"]):
                assert command(words[0], site.file, *words[1:]).exit_code in (0, 1)
            assert daskbgi.run(site.file, start=DAY, end=THIRD).ok, (path, edited)
            assert rows(site)["door"]["status"] == "silent", (path, edited)
            assert [one["kind"] for one in daskbgi.changes(site.file)["changes"]] == ["appeared"]


def test_a_change_reaches_the_command_the_status_and_the_metrics(site):
    for camera in ("door", "yard"):
        site.record(camera)
        site.record(camera, NEXT, data=encoded([with_van(view())] * 5))
    Image.new("L", (16, 12), 255).save(site.folder / "all.png")
    site.configure(tables='[camera.yard]\nignore = "all.png"')
    daskbgi.run(site.file, start=DAY, end=NEXT)
    (event,) = json.loads(command("changes", site.file, "--json").stdout)["changes"]
    assert (event["camera"], event["first_seen"], event["accepted"]) == ("door", NEXT, False)
    mask, before = (np.asarray(Image.open(event[name])) for name in ("mask", "before"))
    assert mask.shape == (120, 160) and before.shape[1] > 52
    assert f"{NEXT}  door    appeared  pending, 1 day" in command("changes", site.file).stdout
    assert f"1 thing appeared on {NEXT}" in command("status", site.file).stdout
    metrics = command("status", site.file, "--prometheus").stdout
    assert f'_changes_pending{{output="{site.output}",camera="door"}} 1\n' in metrics
    for words in (["--camera", "yard"], ["--from", THIRD]):
        assert command("changes", site.file, *words).stdout.startswith("no changes")
    assert "did you mean door?" in command("changes", site.file, "--camera", "dor").stderr
    site.configure('ignore = "missing.png"')
    with pytest.raises(daskbgi.UsageError, match=r"ignore: cannot read .*missing\.png"):
        daskbgi.run(site.file, date=NEXT)
