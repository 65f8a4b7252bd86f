"""A scene: fixed scenery in its baked light. Nothing writes to it, so envs and threads can share one."""

from collections.abc import Sequence

from pokegym_env.city.render.canvas import channels
from pokegym_env.city.render.lighting import Lighting
from pokegym_env.city.render.mesh import Box, Placed, instances_of
from pokegym_env.city.render.records import POSE, SCENE
from pokegym_env.city.render.texture import Atlas
from pokegym_env.kernel import Array, f32
from pokegym_env.pointers import Struct


class Scene(Struct):
    """A `SCENE`. The light map covers `bounds`."""

    def __init__(
        self, scenery: Sequence[Placed], atlas: Atlas, lighting: Lighting, light_map: Array, bounds: Box
    ) -> None:
        self.lighting, self._meshes, instances = lighting, scenery, instances_of(scenery)
        for name in POSE:
            instances[name] = instances[name].astype(f32)
        sky = channels(lighting.zenith)[:3], channels(lighting.haze)[:3]
        super().__init__(
            SCENE,
            instances=instances,
            light_map=light_map,
            texels=atlas.texels,
            mips=atlas.mips,
            towards_sun=lighting.towards_sun,
            light=(*lighting[:3], *sky, lighting.visibility, *bounds[:2]),
        )
