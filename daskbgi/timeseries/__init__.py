"""An archive as a time series of backgrounds.

``api`` cuts the footage into ``periods``, whose ``tasks`` leave a draft each. ``poses`` then says
how each draft is to be aligned, and the ``ledger`` records it once it is in the ``zarr_store`` or
among the ``pictures``, of which a ``film`` can be made: the ``destination`` says which. ``nightly``
opens the output of a pipeline with the same ``variables``.
"""
