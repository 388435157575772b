import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from daskbgi.runtime.settings import ClusterSettings


def read(text):
    return ClusterSettings(**tomllib.loads(text))


@pytest.mark.parametrize(
    ("text", "place", "patience"),
    [
        ("", None, 300),
        ('wait = "2m"', None, 120),
        ("workers = 2", "local", 300),
        ('kind = "local"', "local", 300),
        ('address = "tls://[::1]:8786"', "scheduler", 300),
        ('tls_ca = "ca.pem"\ntls_cert = "me.pem"', "scheduler", 300),
        ('kind = "slurm"\nworkers = 64', "slurm", 3600),
        ('kind = " Slurm"', "slurm", 3600),
    ],
)
def test_the_keys_choose_the_cluster(text, place, patience):
    assert (read(text).place, read(text).patience) == (place, patience)


@pytest.mark.parametrize("typed", ['"90m"', '"1.5 H"', '"90 min"', '"1:30:00"', "01:30:00"])
def test_durations_as_people_type_them(typed):
    assert read(f'kind = "slurm"\nwalltime = {typed}').walltime == 5400


@given(st.integers(0, 30), st.integers(0, 23), st.integers(0, 59), st.integers(1, 59))
def test_slurms_own_durations(days, hours, minutes, seconds):
    settings = ClusterSettings(wait=f"{days}-{hours:02}:{minutes:02}:{seconds:02}")
    assert settings.wait == 86400 * days + 3600 * hours + 60 * minutes + seconds


@pytest.mark.parametrize(("typed", "size"), [("4GB", 4e9), ("4 g", 4e9), ("512MiB", 2**29)])
def test_sizes_as_people_type_them(typed, size):
    assert ClusterSettings(memory=typed).memory == size


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wokers = 2", "Extra inputs"),
        ("workers = 0", "greater than or equal to 1"),
        ("workers = true", "valid integer"),
        ("workers = 1000000", "less than or equal to 10000"),
        ("memory = 4", "not a size of 200 MB or more"),
        ("wait = 60", "not a duration"),
        ('wait = "10:00"', "not a duration"),
        ('queue = "long"', "queue is for a job queue"),
        ('address = "127.0.0.1:8786"\nworkers = 2', "workers is not for an existing scheduler"),
        ('kind = "slurm"\naddress = "127.0.0.1:8786"', "address is for an existing scheduler"),
        ('address = "http://127.0.0.1:8787/status"', "must look like"),
        ('address = "tcp://127.0.0.1:1"\ntls_ca = "a"\ntls_cert = "b"', "must start with tls://"),
        ('tls_key = "key.pem"', "needs both tls_ca and tls_cert"),
        ('kind = "slurm"\nqueue = "a\\ntouch x"', "not a name"),
        ('kind = "slurm"\naccount = "a --uid=0"', "not a name"),
        ('kind = "slurm"\ninterface = "$(id)"', "not a name"),
        ('kind = "slurm"\ndirectives = ["--qos=a\\ntouch x"]', "not a single line"),
        ('kind = "slurm"\noptions.protocol = "tcp"', "options.protocol is set by daskbgi"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(ValidationError, match=message):
        read(text)
