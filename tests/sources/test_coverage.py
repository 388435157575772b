"""Coverage is the readable share of the recorded time, and what is withheld is not damage."""

import errno
import io
import os

import numpy as np
import pytest

import daskbgi
from daskbgi.io import reading
from tests.sources.making import save, write
from tests.sources.test_segments import frigate, link, replace


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    return write(tmp_path_factory.mktemp("second") / "a.mp4", 25, gop=5)


def coverage(inputs, **options):
    info = daskbgi.estimate(inputs, method="median", scheduler="threads", **options).info
    return info["read"]["coverage"]


@pytest.mark.parametrize("name", [frigate, "{}.mp4".format], ids=["dated", "numbered"])
@pytest.mark.parametrize("damage", ["zeros", "empty", "cut"])
@pytest.mark.parametrize(("count", "bad"), [(12, 11), (12, 1), (24, 6), (24, 23)])
@pytest.mark.slow
def test_unreadable_files(second, tmp_path, name, damage, count, bad):
    data = second.read_bytes()
    content = {"zeros": bytes(len(data)), "empty": b"", "cut": data[:900]}[damage]
    paths = link([second] * count, tmp_path, name)
    for index in np.random.default_rng(0).permutation(count)[:bad]:
        replace(paths[index], content)
    assert coverage(paths, samples=48) == pytest.approx(1 - bad / count, abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize("bad", [range(100, 400), range(200), range(0)])
def test_a_long_day_is_judged_from_its_samples(second, tmp_path, bad):
    paths = link([second] * 400, tmp_path, frigate)
    for index in bad:
        replace(paths[index], bytes(second.stat().st_size))
    assert coverage(tmp_path, samples=40) == pytest.approx(1 - len(bad) / 400, abs=0.04)


def test_only_the_window_counts(second, tmp_path):
    paths = link([second] * 12, tmp_path, frigate)
    for path in paths[:6]:
        replace(path, b"garbage")
    assert (coverage(tmp_path, start=6), coverage(tmp_path, start=4, end=8)) == (1, 0.5)


@pytest.mark.parametrize("samples", [16, 60, "all"])
def test_a_hole_in_one_file(tmp_path, samples):
    path = write(tmp_path / "a.mp4", 400, gop=5, muxing={"movflags": "faststart"})
    data = bytearray(path.read_bytes())
    data[len(data) * 3 // 10 : len(data) * 7 // 10] = bytes(
        len(data) * 7 // 10 - len(data) * 3 // 10
    )
    path.write_bytes(data)
    assert coverage(path, samples=samples) == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize("samples", [None, 10])
def test_unreadable_stills(tmp_path, samples):
    save(tmp_path, [f"{number}.png" for number in range(20)])
    for number in range(10):
        (tmp_path / f"{number}.png").write_bytes(b"garbage")
    assert coverage(tmp_path, samples=samples) == 0.5


def test_what_is_passed_over_is_no_lost_footage(second, tmp_path):
    os.link(second, save(tmp_path, ["cover.jpg"]) / "a.mp4")
    assert coverage(tmp_path, samples=20) == 1


@pytest.mark.parametrize("number", [errno.EACCES, errno.ESTALE, errno.EIO])
@pytest.mark.parametrize("when", ["opening", "reading"])
@pytest.mark.parametrize("kind", ["mp4", "png"])
def test_a_file_that_is_withheld_is_an_error(second, tmp_path, monkeypatch, number, when, kind):
    class Failing(io.FileIO):
        def fail(self, now):
            if now == when and self.name.endswith(f"1.{kind}"):
                raise OSError(number, os.strerror(number))

        def __init__(self, path):
            super().__init__(path)
            try:
                self.fail("opening")
            except OSError:
                self.close()
                raise

        def readinto(self, buffer):
            return self.fail("reading") or super().readinto(buffer)

    names = [f"{index}.{kind}" for index in range(3)]
    link([second] * 3, tmp_path, names.__getitem__) if kind == "mp4" else save(tmp_path, names)
    monkeypatch.setattr(reading.io, "FileIO", Failing)
    with pytest.raises(daskbgi.InputError, match=rf"1\.{kind}: {os.strerror(number)}"):
        coverage(tmp_path)
