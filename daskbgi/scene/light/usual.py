"""The usual picture of a state whose light keeps changing: its median, without what stood in it.

When the sun moves, no two samples of the ground agree, and whatever repeats is most likely parked.
So repeats count for nothing here. The median stays, except where it shows a closed outline that
some other time lacks.
"""

from daskbgi.core.frames import Array
from daskbgi.scene.cells import spread
from daskbgi.scene.light.filling import Place, complete, fill, places
from daskbgi.scene.light.things import absences

TIMES = 12  # at which the scene is held against the median
ABSENT = 0.75  # share of the surest absence of a thing from which a sample may replace it


def cleared(picture: Array, samples: Array) -> Array:
    """Return a median ``picture`` without its things.

    ``samples`` are uint8 (samples, 3, rows, columns), in time order and in any light.
    """
    samples = samples[spread(len(samples), TIMES)]
    absent, result = absences(picture, samples), picture.copy()
    things = absent.max(axis=0) > 0

    def lacking(place: Place) -> Array:
        sureness = absent[:, *place.box][:, place.thing].sum(axis=1)
        return sureness >= ABSENT * sureness.max()

    for place in places(things):
        complete(things, picture, samples, lacking(place), place)
    for place in places(things):
        fill(result, samples[lacking(place)], place)
    return result
