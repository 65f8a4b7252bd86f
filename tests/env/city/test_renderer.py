"""The rasteriser against a ray tracer that shares no code with it."""

import numpy as np
import pytest

from pokegym_env.city.art.atlas import atlas
from pokegym_env.city.geometry import Frame
from pokegym_env.city.render.canvas import GLOW
from pokegym_env.city.render.lighting import LIGHTINGS
from pokegym_env.city.render.mesh import MeshBuilder
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.render.scene import Scene
from pokegym_env.city.render.screen import FOCAL_LENGTH, HORIZON

WIDTH, HEIGHT = 150, 90


def turn(degrees):
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    return np.array([[cosine, 0, sine], [0, 1, 0], [-sine, 0, cosine]])


def hit_quad(origin, rays, corner, across, up):
    system = np.stack(np.broadcast_arrays(across, up, -rays), axis=-1)
    u, v, depth = np.moveaxis(np.linalg.solve(system, (origin - corner)[:, None])[..., 0], -1, 0)
    in_front = np.cross(up, across) @ (origin - corner) > 0
    return np.where(in_front & (u > 0) & (u < 1) & (v > 0) & (v < 1) & (depth > 0), depth, np.inf)


def hit_ellipsoid(origin, rays, centre, radii):
    start, step = (origin - centre) / radii, rays / radii
    a, b, c = (step * step).sum(-1), step @ start, start @ start - 1
    depth = (-b - np.sqrt(np.abs(b * b - a * c))) / a
    return np.where((b * b > a * c) & (depth > 0), depth, np.inf)


@pytest.mark.parametrize("seed", range(8))
def test_each_pixel_shows_the_nearest_shape(seed):
    rng = np.random.default_rng(seed)
    eye = Frame(*rng.uniform(-1, 1, 2), rng.uniform(0, 360), 2.0)
    columns, rows = np.meshgrid(
        np.arange(WIDTH) + 0.5 - WIDTH / 2, HORIZON * HEIGHT - np.arange(HEIGHT) - 0.5
    )
    focal = FOCAL_LENGTH * WIDTH
    rays = np.stack([columns / focal, rows / focal, np.ones_like(rows)], -1) @ turn(eye.heading).T

    placed, depths = [], [np.full((HEIGHT, WIDTH), 1e6)]
    for number in range(1, 60):
        mesh, colour = MeshBuilder(), GLOW | 4 * number + 2  # a glowing shape keeps its colour in any light
        frame = Frame(*rng.uniform(-14, 14, 2), rng.uniform(0, 360), rng.uniform(0, 4))
        origin = turn(frame.heading).T @ np.subtract((eye.x, eye.y, eye.z), (frame.x, frame.y, frame.z))
        local_rays = rays @ turn(frame.heading)
        if number % 2 or np.linalg.norm(origin) < 6:
            corner, across, up = rng.uniform(-6, 6, (3, 3))  # large, so many reach behind the eye
            mesh.quad([tuple(corner + step) for step in (0, across, across + up, up)], colour)
            depths.append(hit_quad(origin, local_rays, corner, across, up))
        else:
            centre, radii = rng.uniform(-0.5, 0.5, 3), rng.uniform(0.3, 1.5, 3)
            mesh.ball(tuple(centre), tuple(radii), colour)
            depths.append(hit_ellipsoid(origin, local_rays, centre, radii))
        placed.append((mesh.build(), frame))

    clear_night = LIGHTINGS["night"]._replace(zenith=0, haze=0, visibility=1e9)
    scene = Scene(placed, atlas(True), clear_night, np.zeros((8, 8), np.uint32), (0, 0, 1, 1))
    drawn = Renderer(WIDTH, HEIGHT, smooth=False).draw(scene, eye)[..., 2] // 4
    expected = np.argmin(depths, axis=0)
    assert len(np.unique(expected)) > 5
    assert (drawn != expected).mean() < 0.001
