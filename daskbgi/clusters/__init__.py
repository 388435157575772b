"""Where a pipeline runs: on local processes, an existing scheduler or a job queue.

>>> with connect(ClusterSettings(workers=2), ".") as client:  # doctest: +SKIP
...     result = daskbgi.estimate("lobby.mp4", scheduler=client)
"""

from daskbgi.clusters.connection import connect
from daskbgi.clusters.settings import ClusterSettings

__all__ = ["ClusterSettings", "connect"]
