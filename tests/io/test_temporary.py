import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from daskbgi.io import folders
from daskbgi.io.files import check_writable
from daskbgi.io.owners import EXPIRY
from daskbgi.io.places import Place
from daskbgi.io.temporary import private_folder, sweep

HOLDER = """
import sys
from daskbgi.io.folders import replacing
from daskbgi.io.places import Place
from daskbgi.io.temporary import private_folder
with private_folder(Place(sys.argv[1]), "daskbgi-") as own, replacing(sys.argv[1] + "/out"):
    (own / "samples").write(b"")
    print(own, flush=True)
    input()
"""


def test_folders_and_drafts_are_swept_only_once_their_process_is_dead(tmp_path):
    (other := tmp_path / "daskbgi-of-my-own").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], **pipes) as holder:
        held = Path(holder.stdout.readline().strip())
        check_writable(tmp_path / "out.png")
        assert (held / "samples").exists() and len(os.listdir(tmp_path)) == 3
        holder.kill()
    with private_folder(Place(str(tmp_path)), "daskbgi-") as own:
        assert set(tmp_path.iterdir()) == {other, Path(own.path)}
        assert os.stat(own.path).st_mode & 0o077 == 0
    assert list(tmp_path.iterdir()) == [other]


def test_of_another_hosts_data_only_old_drafts_of_files_are_swept(tmp_path):
    old, fresh, folder = (tmp_path / f".daskbgi-00000000-1-1-{n:012}.part" for n in range(3))
    old.touch(), fresh.touch(), folder.mkdir()
    for path in (old, folder):
        os.utime(path, (time.time() - EXPIRY - 1,) * 2)
    sweep(Place(str(tmp_path)))
    assert set(tmp_path.iterdir()) == {fresh, folder}


@pytest.mark.parametrize("exchange", [folders._exchange, lambda *_: False])
def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, exchange):
    monkeypatch.setattr(folders, "_exchange", exchange)
    for name in ("first", "second"):
        with folders.replacing(tmp_path / "out") as draft:
            (draft / name).mkdir(parents=True)
    with pytest.raises(KeyboardInterrupt), folders.replacing(tmp_path / "out") as draft:
        (draft / "third").mkdir(parents=True)
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "second"]
