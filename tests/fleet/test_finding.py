"""What a dry run finds. The files are empty, so nothing here needs a cluster."""

import os
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

import daskbgi
from daskbgi.fleet import dry_run
from daskbgi.fleet.publish.records import LONGEST_FOLDER, PAGE, folder_name
from daskbgi.io.places import Place
from daskbgi.sources.recorders import lengths
from tests.fleet.bucket import Bucket
from tests.fleet.making import DAY, view
from tests.sources.making import photograph


@pytest.fixture(autouse=True)
def no_probes(monkeypatch):
    monkeypatch.setattr(dry_run, "MOST_PROBES", 0)
    monkeypatch.setattr(lengths.Apart, "__call__", lambda self, url, size: None)


def find(site, layout, names, top="", more="", root="recordings", **days):
    for name in names:
        (site.root / name).parent.mkdir(parents=True, exist_ok=True)
        (site.root / name).touch()
    site.file.write_text(
        f'output = "backgrounds"\ntimezone = "Europe/Madrid"\n{top}\n'
        f"[[source]]\nroot = '{root}'\nlayout = '{layout}'\n{more}"
    )
    summary = daskbgi.run(site.file, dry_run=True, **days or {"date": DAY})
    assert not site.output.exists()
    return {(day.camera, day.date): day.files for day in summary.days if day.files}


LAYOUTS = {
    "frigate": (
        "door",
        ["2026-05-16/22/door/00.00.mp4", "2026-05-17/21/door/59.50.MP4"],
        ["2026-05-16/21/door/59.50.mp4", "2026-05-17/22/door/00.00.mp4"],
    ),
    "mediamtx": (
        "door",
        ["door/2026-05-17_00-00-00-000001.mp4", "door/2026-05-17_23-59-59-999999.ts"],
        ["door/2026-05-18_00-00-00-000000.mp4", "door/2026-05-17_10-00-00-000000.mp4.tmp"],
    ),
    "motion": (
        "recordings",
        ["01-20260517080000.mkv", "1234-20260517235959.mp4"],
        ["01-20260517080000-03.jpg", "02-20260516080000.mkv", "._01-20260517080000.mkv"],
    ),
    "zoneminder": (
        "3",
        ["3/2026-05-17/41/00001-capture.jpg", "3/26/05/17/08/15/00/00001-capture.jpg"],
        ["3/2026-05-17/41/00001-analyse.jpg", "3/2026-05-18/42/42-video.mp4"],
    ),
    "dahua": (
        "5K0A",
        [f"5K0A/2026-05-17/001/dav/08/08.{m}.00-08.{m}.30[M][0@0][0].dav" for m in (10, 20)],
        ["5K0A/2026-05-17/001/dav/08/08.10.00-08.10.30[M][0@0][0].idx"],
    ),
    "reolink": (
        "recordings",
        [
            "Mp4Record/2026-05-17/RecM01_20260517_080000_080100_6731810_1A2B.mp4",
            "Mp4Record/2026-05-17/RecM02_DST20260517_090000_090100_6731810_1A2B.mp4",
        ],
        ["Mp4Record/2026-05-17/RecS01_20260517_080000_080100_6731810_1A2B.mp4"],
    ),
    r"%Y\%j\{camera}_%H%M.mkv": (
        "a_b [1]",
        ["2026/137/a_b [1]_0000.mkv", "2026/137/a_b [1]_2359.mkv"],
        ["2026/138/a_b [1]_0000.mkv", "2026/137/a_b [1]_2560.mkv"],
    ),
    "{camera}-%s.ts": ("x", ["x-1778968800.ts", "x-1779055199.ts"], ["x-1779055200.ts"]),
    "%FT%H%M%z/*": (
        "recordings",
        ["2026-05-16T2200Z/a.mp4", "2026-05-18T0100+0500/a.mp4"],
        ["2026-05-17T2300-0100/a.mp4", "2026-05-16T2200Z/notes.txt"],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_finds_the_days_files_and_no_others(site, layout):
    camera, wanted, others = LAYOUTS[layout]
    assert find(site, layout, wanted + others) == {(camera, DAY): 2}


@pytest.mark.parametrize(
    ("layout", "cameras"),
    [
        (
            "motion",
            {
                "CAM01": "CAM01_101-07-20260517080000.mkv",
                "CAM02": "CAM02_102-07-20260517080000.mkv",
            },
        ),
        (
            "motion",
            {"front_door": "front_door_1-7-20260517080000.mp4", "2": "2-7-20260517080000.mp4"},
        ),
        (
            "mediamtx",
            {name: f"{name}/{DAY}_08-00-00-000000.mp4" for name in ("live", "live/yard", "a/b/c")},
        ),
        ("motioneye", {"Camera1": f"Camera1/{DAY}/08-00-00.mp4"}),
        ("viseron", {"door": "segments/door/1779012000.m4s"}),
        ("unifi", {"Yard - West": "Yard - West - 5-17-2026, 12.05.00am.mp4"}),
        ("reolink", {"Drive_00": "2026/05/17/Drive_00_20260517080000.mp4"}),
        ("dahua", {"5K0A": f"5K0A/{DAY}/pic_001/08.10.00[M][0@0][0].jpg"}),
    ],
)
def test_each_recorders_cameras_are_told_apart(site, layout, cameras):
    beside = ["lastsnap.jpg", "Camera1/lastsnap.jpg", "segments/door/init.mp4", "notes/a.txt"]
    found = find(site, layout, [*cameras.values(), *beside])
    assert found == {(camera, DAY): 1 for camera in cameras}
    assert daskbgi.run(site.file, date=DAY, dry_run=True).warnings == []


def test_one_name_is_not_given_to_two_cameras(site):
    names = [f"CAM0{number}_1-07-20260517080000.mkv" for number in (1, 2)]
    assert find(site, "motion", names[:1], more='camera = "gate"') == {("gate", DAY): 1}
    with pytest.raises(daskbgi.InputError, match="its paths name 2"):
        find(site, "motion", names, more='camera = "gate"')


@pytest.mark.parametrize(
    "stray",
    [
        "a.mp4",
        "door/export.mp4",
        f"door/{DAY}/noon.mp4",
        f"door/{DAY}/120000.mkv",
        "yard/17.05/a/1.jpg",
    ],
)
def test_recordings_that_fit_no_layout_are_reported(site, stray):
    find(site, "{camera}/%F/%H%M%S.mp4", [f"door/{DAY}/120000.mp4", stray])
    (warning,) = daskbgi.run(site.file, date=DAY, dry_run=True).warnings
    assert warning.endswith(f"fit no layout and were left out, such as {site.root / stray}")


def test_what_another_source_takes_is_not_reported(site):
    more = '[[source]]\nroot = "recordings/shed"\nlayout = "motion"'
    names = [f"{DAY}/10/door/00.00.mp4", "shed/1-20260517120000.mkv"]
    assert len(find(site, "frigate", names, more=more)) == 2
    assert daskbgi.run(site.file, date=DAY, dry_run=True).warnings == []


@pytest.mark.parametrize(
    "layout", ["%Y-%m-%d/{camera}_%H%M%S.mp4", "{camera}_%Y%m%d_%H%M%S.mp4", "{camera}/%s.mp4"]
)
def test_no_folder_is_listed_twice_however_many_cameras_and_days_it_holds(
    site, monkeypatch, layout
):
    noons = [datetime(2026, 5, day, 12) for day in range(1, 21)]
    names = [noon.strftime(layout).format(camera=n) for noon in noons for n in range(20)]
    listed, entries = [], Place.entries
    monkeypatch.setattr(Place, "entries", lambda at: listed.append(at.path) or entries(at))
    assert len(find(site, layout, names, start="2026-05-01", end="2026-05-20")) == 400
    listed = [path for path in listed if path.startswith(str(site.root))]
    assert len(listed) == len(set(listed))


def test_stills_without_times_in_their_paths_go_by_their_tags(site):
    times = ["16 23:30:00", "17 00:30:00", "17 12:00:00", "18 09:00:00"]
    for number, time in enumerate(times):
        photograph(site.root / f"fox/DCIM/100/IMG_{number}.JPG", view(), f"2026:05:{time}")
    layout = "{camera}/DCIM/*/*.JPG"
    assert find(site, layout, []) == {("fox", DAY): 2}
    assert find(site, layout, [], 'hours = "8-18"') == {("fox", DAY): 1}


def test_names_are_read_as_estimate_reads_them_where_the_template_has_no_time(site):
    names = [
        "yard/Yard - 5-17-2026, 1.05.00pm.mp4",
        "yard/20260516T230000Z.mp4",
        "yard/20260518T120000.mp4",
    ]
    assert find(site, "{camera}/*.mp4", names) == {("yard", DAY): 2}


def test_hours_never_go_by_the_time_of_upload(site):
    for hour in (3, 12):
        photograph(
            site.root / f"3/{DAY}/1/{hour}-capture.jpg", view(), f"2026:05:17 {hour:02}:00:00"
        )
    bucket = {"top": 'hours = "8-18"', "root": f"bucket://{site.root}"}
    assert find(site, "zoneminder", [f"4/{DAY}/1/1-video.mp4"], **bucket) == {("3", DAY): 1}
    (failed,) = daskbgi.run(site.file, date=DAY, dry_run=True).failed
    assert (failed.camera, "keeps only the times of upload" in failed.reason) == ("4", True)


@pytest.mark.parametrize(("day", "hours"), [("2026-03-29", 23), ("2026-10-25", 25)])
def test_a_day_on_which_the_clocks_change(site, day, hours):
    first = datetime.fromisoformat(day).replace(tzinfo=UTC) - timedelta(days=1)
    moments = [first + timedelta(hours=hour) for hour in range(72)]
    names = [f"{moment:%Y-%m-%d/%H}/door/00.00.mp4" for moment in moments]
    assert find(site, "frigate", names, date=day) == {("door", day): hours}
    local = [moment.astimezone(ZoneInfo("Europe/Madrid")) for moment in moments]
    names = [f"yard/{moment:%Y-%m-%d_%H-%M}-0{moment.fold}-000000.mp4" for moment in local]
    assert find(site, "mediamtx", names, date=day) == {("yard", day): hours}


def test_a_source_has_its_own_clock_and_name(site):
    names = ["door/2026-05-16_19-00-00-0.mp4", "door/2026-05-17_19-00-00-0.mp4"]
    more = 'timezone = "America/New_York"\nname = "ny"'
    assert find(site, "mediamtx", names[:1], more=more) == {("ny-door", DAY): 1}
    assert find(site, "mediamtx", names, more=more) == {("ny-door", DAY): 1}


def test_only_the_folders_near_the_day_are_listed(site):
    names = [f"2026-05-{day}/{hour}/door/00.00.mp4" for day in range(10, 20) for hour in (10, 23)]
    assert find(site, "frigate", names, root=f"bucket://{site.root}") == {("door", DAY): 2}
    listed = {os.path.relpath(path, site.root).removesuffix("/door") for path in Bucket.listed}
    # The day begins on the 16th in UTC, and the day before it may hold a recording that reaches in.
    assert {path[:10] for path in listed} == {".", "2026-05-15", "2026-05-16", "2026-05-17"}


def test_by_default_the_week_up_to_yesterday(site):
    today = datetime.now(ZoneInfo("Europe/Madrid")).date()
    names = [f"door/{today - timedelta(days=age)}_12-00-00-0.mp4" for age in (0, 1, 7, 8)]
    found = find(site, "mediamtx", names, date=None)
    assert sorted((today - date.fromisoformat(day)).days for _, day in found) == [1, 7]


def test_hours_and_a_choice_of_cameras(site):
    cameras, hours = ("door", "lot-1", "lot-2", "yard"), ("07", "08", "17", "18")
    names = [f"{camera}/{DAY}_{hour}-00-00-0.mp4" for camera in cameras for hour in hours]
    top = 'hours = "8-18"\ncameras = ["door", "lot-*"]\nexclude = "lot-2"'
    found = find(site, "mediamtx", names, top, '[camera.door]\nhours = "07:00-24:00"')
    assert found == {("door", DAY): 4, ("lot-1", DAY): 2}
    summary = daskbgi.run(site.file, date=DAY, cameras=["door", "lot1"], dry_run=True)
    assert [day.camera for day in summary.days] == ["door"]
    assert summary.warnings == ["no camera is called lot1 (did you mean lot-1?)"]


def test_an_accent_matches_however_it_is_stored(site):
    names = [f"cafe\u0301/{DAY}_{hour}-00-00-0.mp4" for hour in ("07", "08")]
    found = find(site, "mediamtx", names, 'cameras = "café"', '[camera."café"]\nhours = "8-9"')
    assert found == {("café", DAY): 1}


def test_hours_go_by_the_files_own_times_where_the_path_has_none(site):
    names = [f"3/{DAY}/{event}/{event}-video.mp4" for event in (1, 2)]
    find(site, "zoneminder", names)
    for name, hour in zip(names, (3, 12), strict=True):
        os.utime(site.root / name, (0, datetime(2026, 5, 17, hour, tzinfo=UTC).timestamp()))
    assert find(site, "zoneminder", [], 'hours = "8-18"') == {("3", DAY): 1}


@pytest.mark.parametrize("other", ["door", "Door"])
def test_two_cameras_with_one_name_stop_the_run_before_any_work(site, other):
    site.record("door")
    (site.folder / f"1-{DAY.replace('-', '')}120000.mp4").touch()
    site.configure(tables=f'[[source]]\nroot = "."\nlayout = "motion"\ncamera = "{other}"')
    with pytest.raises(daskbgi.UsageError, match="two cameras are called"):
        daskbgi.run(site.file, date=DAY)
    assert not site.output.exists()


def test_folders_without_recordings_are_no_cameras_to_clash(site):
    site.record("door")
    (site.root / "spare").mkdir()
    (site.folder / "other/spare").mkdir(parents=True)
    site.configure(tables='[[source]]\nroot = "other"\nlayout = "mediamtx"')
    assert daskbgi.run(site.file, date=DAY, dry_run=True).ok


def test_the_output_is_never_taken_for_recordings(site):
    site.record("door")
    site.record("out")
    site.configure(output="recordings/out")
    assert [day.camera for day in daskbgi.run(site.file, date=DAY, dry_run=True).days] == ["door"]
    site.configure(output="recordings")
    with pytest.raises(daskbgi.UsageError, match="is the output too"):
        daskbgi.run(site.file, date=DAY)


def test_finding_nothing_says_what_was_looked_for(site):
    with pytest.raises(daskbgi.InputError, match="recordings: it is missing"):
        daskbgi.run(site.file, date=DAY)
    with pytest.raises(daskbgi.InputError, match=r"looked for .*recordings/%Y-%m-%d/%H"):
        find(site, "frigate", ["door/a.mp4"])
    site.configure()
    assert "no recordings on 2026-05-17" in daskbgi.run(site.file, date=DAY).errors[0]


names = st.text(min_size=1, max_size=300) | st.sampled_from(
    ["..", ".", "a/..", "INDEX.html", "%2E"]
)


@given(names, names)
def test_every_camera_has_a_folder_of_its_own_inside_the_output(one, other):
    folder = folder_name(one)
    assert not folder.startswith(".") and not set(folder) & set("/\\\0")
    assert folder.lower() != PAGE and len(folder.encode()) <= LONGEST_FOLDER
    assert (folder == folder_name(other)) == (one == other)
