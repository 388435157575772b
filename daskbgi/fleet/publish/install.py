"""Putting a day's files in place as a whole, without locks.

A result first goes, complete, under ``.daskbgi/pending``. From there any run can finish the job,
so a kill at any moment loses nothing. Where two results of one day meet, ``records.rank`` decides,
so overlapping runs agree.

On disk the pending result is a folder, which takes the day's place in one rename. An object store
has no rename: there it is one zip object, which is unpacked with ``result.json`` taken away first
and written last.
"""

import errno
import io
import os
import secrets
import zipfile
from collections.abc import Callable
from contextlib import suppress

from daskbgi.core.errors import DaskbgiError
from daskbgi.fleet.publish import records
from daskbgi.fleet.publish.leases import PRIVATE, Lease
from daskbgi.fleet.publish.records import RECORD, STATES, Files
from daskbgi.io.folders import swap
from daskbgi.io.locations import writing
from daskbgi.io.owners import DRAFT_START
from daskbgi.io.places import Place


def publish(lease: Lease, folder: str, date: str, files: Files, *, left: bool = False) -> None:
    """Make ``files`` the result of a camera's day, unless a better one is there.

    ``left`` says that they were left pending, and that none of this run's workers is publishing.
    """
    day, pending = lease.output / folder / date, _new_pending(lease, folder, date)
    with writing(str(day)):
        if day.is_remote:
            _publish_objects(lease, pending, day, files, left)
            return
        try:
            for name in _record_last(files):
                if name.startswith(f"{STATES}/") and files[name] == files[records.BACKGROUND]:
                    (pending / name).link(pending / records.BACKGROUND)
                else:
                    (pending / name).write(files[name])
            os.makedirs(os.path.dirname(day.path), exist_ok=True)
            _install_folder(lease, pending, day)
        except BaseException:
            with suppress(OSError):
                # After an exchange this is the earlier result, which the next run sees to.
                if _is_ours(pending, files):
                    pending.remove_tree()
            raise


def recover(lease: Lease) -> None:
    """Finish publishing whatever runs that have ended left pending."""
    for name in _pending(lease).names():
        if name.count(".") < 3:
            continue
        folder, date, run, _ = name.rsplit(".", 3)
        if not records.DATE.fullmatch(date) or folder[:1] in "." or lease.is_rival(run):
            continue
        left = _pending(lease) / name
        # Another run may be recovering it, and one blocked day must not hold up the others.
        with suppress(OSError, DaskbgiError, zipfile.BadZipFile):
            if left.is_remote:
                publish(lease, folder, date, _unzip(left.read()), left=True)
            else:
                claimed = _new_pending(lease, folder, date)
                os.rename(left.path, claimed.path)
                os.makedirs((lease.output / folder).path, exist_ok=True)
                _install_folder(lease, claimed, lease.output / folder / date)


def _pending(lease: Lease) -> Place:
    return lease.output / PRIVATE / "pending"


def _new_pending(lease: Lease, folder: str, date: str) -> Place:
    return _pending(lease) / f"{folder}.{date}.{lease.name}.{secrets.token_hex(4)}"


def _is_ours(pending: Place, files: Files) -> bool:
    names = set(pending.names())
    if RECORD in names:
        return (pending / RECORD).read() == files[RECORD]
    return names <= set(records.OWN_NAMES)


def _record_last(files: Files) -> list[str]:
    return sorted(files, key=lambda name: name == RECORD)


def _install_folder(lease: Lease, pending: Place, day: Place) -> None:
    """Leave the better of two folders at ``day``, and remove the other."""
    # What an exchange brings back may be another run's better result, so it is judged in turn.
    while mine := records.read(pending):
        stored = records.read(day)
        if stored and records.rank(stored) >= records.rank(mine):
            break
        if os.path.islink(day.path) or os.path.isfile(day.path):
            raise NotADirectoryError(0, "something other than a folder has that name")
        aside = _new_pending(lease, day.parent.name, day.name)
        try:
            displaced = swap(pending.path, day.path, aside.path)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            _install_folder(lease, aside, day)  # another run came between two renames
            continue
        if displaced is None:
            return
        pending = Place(displaced)
    _move_others(pending, day, records.OWN_NAMES.__contains__)
    _move_others(pending / STATES, day / STATES, records.OWN_STATE.fullmatch)
    pending.remove_tree()


def _move_others(source: Place, target: Place, is_ours: Callable[[str], object]) -> None:
    """Save people's own files from a folder that is about to be removed."""
    for name in source.names() if not os.path.islink(source.path) else []:
        if not (is_ours(name) or name.startswith(DRAFT_START)):
            os.makedirs(target.path, exist_ok=True)
            os.rename((source / name).path, (target / name).path)


def _publish_objects(lease: Lease, pending: Place, day: Place, files: Files, left: bool) -> None:
    """Unpack the best pending result, until no other has turned up meanwhile.

    A pending object also tells other runs that this one may be writing to the day. So none is
    removed while another live run has one there: its late writes could yet need undoing. The same
    holds for another worker of this run, which may have been cut off and yet go on.
    """
    pending.write(_zip(files))
    own, folder = pending.name, _pending(lease)
    seen: list[str] = []
    while True:
        names = [name for name in folder.names() if name.rsplit(".", 2)[0] == own.rsplit(".", 2)[0]]
        if names == seen:
            break
        seen = names
        try:
            rivals = [_unzip((folder / name).read()) for name in names if name != own]
        except FileNotFoundError:
            continue
        best = max([files, *rivals], key=lambda found: records.rank(records.record_of(found)))
        stored = records.read(day)
        if not stored or records.rank(stored) <= records.rank(records.record_of(best)):
            _unpack(best, day)
    runs = [name.rsplit(".", 2)[1] for name in seen if name != own]
    if not any(lease.is_rival(run) or (run == lease.name and not left) for run in runs):
        for name in seen:
            (folder / name).remove()


def _unpack(files: Files, day: Place) -> None:
    (day / RECORD).remove()
    states = filter(records.OWN_STATE.fullmatch, (day / STATES).names())
    for name in {records.NIGHT_PREVIEW, *(f"{STATES}/{name}" for name in states)} - set(files):
        (day / name).remove()
    for name in _record_last(files):
        (day / name).write(files[name])


def _zip(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def _unzip(data: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if ".." not in name}
