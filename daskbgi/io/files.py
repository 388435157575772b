"""Writing the outputs that a user names, so that a failure leaves an earlier one intact."""

from contextlib import suppress
from pathlib import Path

from daskbgi.core.errors import SetupError, UsageError
from daskbgi.io.locations import Location, suffix_of, writing
from daskbgi.io.owners import draft_name
from daskbgi.io.places import Place
from daskbgi.io.temporary import sweep


def check_writable(
    location: Location, suffixes: tuple[str, ...] = (), *, folder: bool = False
) -> None:
    """Fail now if the file or folder ``location`` could not be written later.

    The drafts that killed runs left beside it are removed, since they may be what fills the disk.
    """
    if suffixes and suffix_of(location) not in suffixes:
        raise UsageError(f"cannot write {location}: the name must end in {', '.join(suffixes)}")
    with writing(location):
        place = Place.at(location)
        if place.is_remote:
            remote = (place if folder else place.parent) / draft_name()
            remote.filesystem.pipe_file(remote.path, b"")
            with suppress(PermissionError):  # some buckets allow writing but not deleting
                remote.remove()
            return
        path = Path(place.path)
        if path.exists() and path.is_dir() != folder:
            raise SetupError(f"cannot write {location}: it is a {'file' if folder else 'folder'}")
        sweep(Place(str(path.resolve().parent)))
        probe = (path if path.is_dir() else path.parent) / draft_name()
        probe.touch()
        probe.unlink()


def write_bytes(location: Location, data: bytes) -> None:
    """Replace the file at ``location``, in a folder that exists, in one step."""
    with writing(location):
        Place.at(location).write(data, parents=False)
