import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from daskbgi.io.files import write_bytes
from daskbgi.io.places import Place
from tests.fleet.making import DAY, Site


@pytest.mark.parametrize(
    "url",
    [
        "ftp://nvr.invalid:2121/cameras/door",
        "ftp://me@door.invalid/door",
        "ftp://nvr.invalid",
        "memory://cameras",
        "s3://bucket/cameras",
        "https://nvr.invalid/cameras",
        "/cameras",
    ],
)
def test_a_place_keeps_its_whole_url_without_connecting(url):
    child = pickle.loads(pickle.dumps(Place.at(url) / "a [1].mp4"))
    assert str(child) == f"{url}/a [1].mp4"
    assert Place.at(str(child)) == child


@pytest.fixture
def ftp(tmp_path):
    users = DummyAuthorizer()
    users.add_anonymous(str(tmp_path))
    handler = type("Handler", (FTPHandler,), {"authorizer": users})
    server, done = FTPServer(("127.0.0.1", 0), handler, ioloop=IOLoop()), threading.Event()

    def serve():
        while not done.is_set():
            server.serve_forever(0.01, blocking=False)

    thread = threading.Thread(target=serve)
    thread.start()
    yield f"ftp://127.0.0.1:{server.address[1]}"
    done.set()
    thread.join()
    server.close_all()


def test_threads_list_and_read_an_ftp_server_as_it_is_now(ftp, tmp_path):
    (tmp_path / "door").mkdir()
    door = Place.at(ftp) / "door"
    assert door.names() == (door / "missing").names() == []
    for number in range(8):
        (tmp_path / "door" / f"{number}.mp4").write_bytes(bytes([number]))
    with ThreadPoolExecutor(4) as pool:
        contents = pool.map(lambda name: Place.at(str(door / name)).read(), door.names())
        assert list(contents) == [bytes([number]) for number in range(8)]


@pytest.mark.slow
def test_a_root_on_an_ftp_server_reaches_the_workers(ftp, tmp_path, cli):
    site = Site(tmp_path)
    for camera in ("door", "yard"):
        site.record(camera)
    site.configure("cluster.workers = 1", root=f"{ftp}/recordings")
    done = cli("run", site.file, "--date", DAY)
    assert done.returncode == 0, done.stderr
    assert site.result("yard")["inputs"]["root"] == f"{ftp}/recordings"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("report.html", {"ContentType": "text/html"}),
        ("empty.PNG", {"ContentType": "image/png"}),
        ("inputs.csv.gz", {"ContentType": "application/gzip"}),
        ("in-use", {}),
    ],
)
def test_an_object_in_a_bucket_is_given_its_type(monkeypatch, name, options):
    sent = []

    class Bucket:
        protocol = ("s3", "s3a")

        def pipe_file(self, path, data, **options):
            sent.append((path, options))

    monkeypatch.setattr(Place, "filesystem", Bucket())
    write_bytes(f"s3://bucket/{name}", b"")
    assert sent == [(f"bucket/{name}", options)]
