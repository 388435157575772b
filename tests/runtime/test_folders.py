import subprocess
import sys
from pathlib import Path

from daskbgi.io.temporary import private_folder

HOLDER = """
import pathlib, sys
from daskbgi.io.temporary import private_folder
with private_folder(pathlib.Path(sys.argv[1]), "run") as folder:
    pathlib.Path(folder, "samples").touch()
    print(folder, flush=True)
    input()
"""


def test_a_folder_is_swept_only_once_its_process_is_dead(tmp_path):
    (other := tmp_path / "run-of-my-own").mkdir()
    (other / "notes").touch()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], **pipes) as holder:
        held = Path(holder.stdout.readline().strip())
        with private_folder(tmp_path, "run"):
            assert (held / "samples").exists()
        holder.kill()
    assert held.exists()
    with private_folder(tmp_path, "run") as own:
        assert set(tmp_path.iterdir()) == {other, Path(own)}
    assert list(tmp_path.iterdir()) == [other]
