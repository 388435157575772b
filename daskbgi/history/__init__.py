"""What is made of a camera's days, as arrays.

``chronicle`` goes through the previews of the ``days`` in order. For each, ``verdicts`` says
whether the camera is well, ``differences`` finds what is not the light's doing, and ``tracking``
follows those things from day to day. ``filling`` paints out the ones that have not lasted.
"""
