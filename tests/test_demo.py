from click.testing import CliRunner

from daskbgi import evaluate
from daskbgi.cli import main
from daskbgi.sources import read_image


def test_the_demo_clears_what_a_median_leaves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(main, ["demo"])
    assert done.exit_code == 0
    folder = tmp_path / "daskbgi-demo"
    ours = evaluate(folder / "background.png", folder / "truth.png")["peps"]
    median, printed = (line.split()[1] for line in done.stdout.splitlines()[:2])
    assert printed == f"{ours:.2%}"
    assert ours < 0.005 and float(median.rstrip("%")) > 3
    background = read_image(folder / "background.png")
    rows, columns = background.shape[:2]
    panel = read_image(folder / "comparison.png")[8 : 8 + rows, -8 - columns : -8]
    assert (panel == background).all()


def test_a_file_in_the_way_is_named_and_kept(tmp_path):
    (taken := tmp_path / "taken").write_text("mine")
    done = CliRunner().invoke(main, ["demo", "-o", str(taken)])
    assert (done.exit_code, taken.read_text()) == (3, "mine")
    assert str(taken) in done.stderr
