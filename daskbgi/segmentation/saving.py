"""A run that writes its masks: parts go into a journal, and from there into the output."""

import hashlib
import os
import pickle
import secrets
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from types import SimpleNamespace

import numpy as np

from daskbgi.core.progress import bar
from daskbgi.core.version import __version__
from daskbgi.io.locations import Location, is_url, writing
from daskbgi.segmentation.output.destination import journal_of, new_file, publish
from daskbgi.segmentation.output.formats import Stored
from daskbgi.segmentation.output.journal import Journal
from daskbgi.segmentation.output.objects import write_objects
from daskbgi.segmentation.parts import MaskPart
from daskbgi.segmentation.reading import no_frames
from daskbgi.sources import Problem, Recording, Source


def digest_of(source: Source, recording: Recording, *choices: object) -> str:
    """Name a run by all that decides its masks. An array in memory never gets the same name."""
    digest = hashlib.sha256(repr((__version__, recording.footage, recording.window)).encode())
    for location in source.locations or [secrets.token_hex()]:
        digest.update(os.fsencode(location))
        with suppress(OSError):
            if not is_url(location):
                facts = os.stat(location)
                digest.update(b"%d %d" % (facts.st_size, facts.st_mtime_ns))
    pickler = pickle.Pickler(SimpleNamespace(write=digest.update))
    pickler.fast = True  # otherwise the bytes depend on which equal objects are also identical
    pickler.dump(choices)
    return digest.hexdigest()[:24]


def save(
    parts: Callable[[Container[int]], Iterator[MaskPart | None]],
    run: str,
    name: str,
    recording: Recording,
    form: Stored,
    output: Location,
    objects: Location | None,
    progress: bool,
) -> tuple[int, list[Problem]]:
    """Write the outputs, and return the number of masks and what was skipped.

    ``parts`` takes the numbers of the parts that an earlier run of the same digest has made, and
    yields None in their place.
    """
    journal = Journal(journal_of(output), run)
    with writing(output):
        done = journal.resume()
    times, skipped = [], list(recording.problems)
    with bar("masks", recording.footage.frames, show=progress) as step:
        for number, made in enumerate(parts(done)):
            if made is not None:
                journal.write(number, made)
            part = made or journal.read(number)
            times.append(part.times)
            skipped += part.skipped
            for _ in part.times:
                step()
    count = sum(map(len, times))
    if count:
        pieces = (piece for part in journal.parts(len(times)) for piece in part.pieces)
        publish(output, form, pieces, np.concatenate(times))
    if count and objects is not None:
        with new_file(objects) as draft, draft.open("wb") as file:
            write_objects(file, journal.parts(len(times)), recording.begins)
    journal.folder.remove_tree()
    if not count:
        raise no_frames(name, skipped)
    return count, list(dict.fromkeys(skipped))
