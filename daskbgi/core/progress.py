"""The progress bar, and the clock behind the timings in a result."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def bar(label: str, total: int | None, *, show: bool) -> Iterator[Callable[[], object]]:
    """Yield a function that counts one step, drawn on standard error if ``show``."""
    if not show:
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(desc=label, total=total, leave=False, unit="") as drawn:
        yield drawn.update


class Stopwatch:
    """Adds up the seconds spent in each named stage."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._stages: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._stages[name] = self._stages.get(name, 0) + time.perf_counter() - started

    def timings(self) -> dict[str, float]:
        total = time.perf_counter() - self._started
        return {
            name: round(seconds, 3) for name, seconds in (self._stages | {"total": total}).items()
        }
