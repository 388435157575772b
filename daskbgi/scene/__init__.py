"""What the camera and the light did: shake, changes of view and lighting states."""

from daskbgi.scene.light.relighting import Relit, relight
from daskbgi.scene.registration.borders import register
from daskbgi.scene.registration.views import same_view
from daskbgi.scene.registration.warping import warp
from daskbgi.scene.scene import Scene, spans
from daskbgi.scene.survey import survey

__all__ = ["Relit", "Scene", "register", "relight", "same_view", "spans", "survey", "warp"]
