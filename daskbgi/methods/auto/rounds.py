"""Which frames ``auto`` reads."""

from daskbgi.methods.auto.params import Params
from daskbgi.sampling import Footage, Request, spread


def want(footage: Footage, samples: int | None, params: Params) -> Request:
    return spread(footage, samples or 48)
