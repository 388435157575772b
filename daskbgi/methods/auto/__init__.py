"""The default method. It decides on small previews, then says how to mix the full-size samples.

For each tile, ``candidates`` gathers what ``clustering``, ``mosaic`` and ``outline`` find at each
location. In ``reconstruction``, ``choice`` picks among the candidates of all locations together,
with ``labelling`` and ``palette``, and ``blending`` weighs the samples against the winners.
"""

from daskbgi.methods.auto.candidates import analyse
from daskbgi.methods.auto.params import AutoParams
from daskbgi.methods.auto.reconstruction import reconstruct
from daskbgi.methods.auto.rounds import want
from daskbgi.methods.contract import Method

METHOD = Method(AutoParams, want, analyse, reconstruct, previews=True)
