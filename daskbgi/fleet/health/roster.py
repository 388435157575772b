"""Which of the cameras in an output a run answers for, although it finds no trace of them."""

from daskbgi.fleet.publish.documents import Document
from daskbgi.io.locations import is_url
from daskbgi.io.places import Place


def missing(stored: list[Document], found: dict[str, str], roots: list[str]) -> dict[str, str]:
    """Return the root under which each missing camera should have recorded.

    ``stored`` is the status of every camera, of which some may be another pipeline's. ``found``
    gives the root of each camera that the pipeline's ``roots`` hold now.
    """
    # Where a camera turns up under another root, its old neighbours are expected too.
    now = {one["root"]: found[one["camera"]] for one in stored if one["camera"] in found}
    if not found:
        local = {one["root"] for one in stored if not is_url(one["root"])}
        now = {root: roots[0] for root in local if not Place(root).exists()}
    now |= {root: root for root in roots}
    return {
        one["camera"]: now[one["root"]]
        for one in stored
        if one["root"] in now and one["camera"] not in found
    }
