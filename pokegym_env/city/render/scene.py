"""A scene: fixed scenery in its baked light. Nothing writes to it, so envs and threads can share one."""

from collections.abc import Sequence

import numpy as np

from pokegym_env.city.render.canvas import channels
from pokegym_env.city.render.culling import group_boxes
from pokegym_env.city.render.lanes import GROUP
from pokegym_env.city.render.lighting import Lighting
from pokegym_env.city.render.mesh import Box, Placed, instances_of
from pokegym_env.city.render.records import BOXES, SCENE
from pokegym_env.city.render.texture import Atlas
from pokegym_env.kernel import Array
from pokegym_env.pointers import Struct

MAX_FIXED = 16_000


class Scene(Struct):
    """A `SCENE`. The light map covers `bounds`."""

    def __init__(
        self, scenery: Sequence[Placed], atlas: Atlas, lighting: Lighting, light_map: Array, bounds: Box
    ) -> None:
        self.lighting, self._meshes, instances = lighting, scenery, instances_of(scenery)
        assert len(instances) <= MAX_FIXED, "the largest town has a fraction of that"
        boxes = np.zeros(len(instances) // GROUP + 1, BOXES)
        group_boxes(instances, boxes)
        sky = channels(lighting.zenith)[:3], channels(lighting.haze)[:3]
        super().__init__(
            SCENE,
            instances=instances,
            boxes=boxes,
            light_map=light_map.ravel(),
            texels=atlas.texels,
            mips=atlas.mips,
            towards_sun=lighting.towards_sun,
            light=(*lighting[:3], *sky, lighting.visibility, *bounds[:2], *light_map.shape),
        )
