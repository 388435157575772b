"""Video files, in the order in which a request meets the modules.

``probe`` learns what a file holds (its ``facts``), ``timeline`` lays files end to end, ``wants``
chooses the cheapest frames, and ``recording`` deals them into ``jobs``. In a job the ``reader``
takes packets from the ``demuxer`` through the ``decoder``, and ``planes`` wraps the pictures.
"""

from daskbgi.sources.video.recording import Videos

__all__ = ["Videos"]
