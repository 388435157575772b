"""What the camera and the light did: shake, changes of view and lighting states."""

from daskbgi.scene.lighting import relight
from daskbgi.scene.scene import Scene, spans
from daskbgi.scene.survey import survey
from daskbgi.scene.views import same_view
from daskbgi.scene.warping import register, warp

__all__ = ["Scene", "register", "relight", "same_view", "spans", "survey", "warp"]
