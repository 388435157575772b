"""The default method. It decides on small previews, then says how to mix the full-size samples.

``candidates`` clusters each location's samples, ``outline`` tells which candidates hold an
object, ``labelling`` chooses all locations together, and ``blending`` weighs the samples.
"""

from daskbgi.methods.auto.candidates import analyse
from daskbgi.methods.auto.params import Params
from daskbgi.methods.auto.reconstruction import reconstruct
from daskbgi.methods.auto.rounds import want
from daskbgi.methods.contract import Method

METHOD = Method(Params, want, analyse, reconstruct, previews=True)
