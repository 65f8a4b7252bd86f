"""The lighting model: how sun, sky, lamps and haze turn a surface's colour into a pixel's."""

from typing import NamedTuple

from pokegym_env.city.render.lanes import Lanes, bits_of, convert, maximum, minimum
from pokegym_env.city.render.records import SHADOW_HEIGHT_SCALE
from pokegym_env.kernel import Array, Record, f32, inlined

PER_BYTE = 1 / 255
Rgb = tuple[f32, f32, f32]
RgbLanes = tuple[Lanes, Lanes, Lanes]


class Light(NamedTuple):
    """A `LIGHT` as plain values, which the compiler need not read again after each store."""

    ambient: Rgb
    sun: Rgb
    lamp: Rgb
    zenith: Rgb
    haze: Rgb
    visibility: f32
    has_lamps: bool
    map_corner: tuple[f32, f32]
    map_shape: tuple[int, int]


Baked = tuple[Lanes, Lanes, Lanes, Lanes]
"""The sun on the ground, the height of the shadow, the share of open sky, and the lamplight."""


@inlined
def light_of(light: Record) -> Light:
    ambient, sun, lamp = _rgb(light.ambient), _rgb(light.sun), _rgb(light.lamp)
    corner, shape = (light.west, light.south), (light.rows, light.columns)
    zenith, haze = _rgb(light.zenith), _rgb(light.haze)
    return Light(ambient, sun, lamp, zenith, haze, light.visibility, bool(max(lamp) > 0), corner, shape)


@inlined
def _rgb(colour: Array) -> Rgb:
    return colour[0], colour[1], colour[2]


@inlined
def packed(colour: Array) -> int:
    return int(colour[0]) | int(colour[1]) << 8 | int(colour[2]) << 16


@inlined
def unpack_light(texel: Lanes) -> Baked:
    shadow_height = _byte(texel, 1) * (1 / SHADOW_HEIGHT_SCALE)
    return _byte(texel, 0) * PER_BYTE, shadow_height, _byte(texel, 2) * PER_BYTE, _byte(texel, 3) * PER_BYTE


@inlined
def light_on(facing: Lanes, height: Lanes, baked: Baked, light: Light) -> RgbLanes:
    """Combine sun, sky and lamps. `facing` is the cosine between the normal and the sun."""
    sun_on_ground, shadow_height, open_sky, lamplight = baked
    sunlit = mix(sun_on_ground, _clamp((height - shadow_height) * 4), _clamp(height * 5 - 0.2))
    form = (0.86 + 0.18 * facing) * mix(open_sky, 1, _clamp(height))
    lit = _added(_scaled(light.ambient, form), _scaled(light.sun, sunlit * _clamp(facing * 1.3)))
    if light.has_lamps:
        lit = _added(lit, _scaled(light.lamp, lamplight * _clamp(1.25 - height * 0.14) * form))
    return lit


@inlined
def colour_of(albedo: Lanes, tint: Lanes, lit: RgbLanes, clear: Lanes, sky: Array) -> Lanes:
    """Combine a surface, its light and the haze. `tint` multiplies the texture's `albedo`."""
    if bits_of(albedo | tint >= 1 << 24):
        glow = _byte(maximum(albedo, tint), 3) * PER_BYTE
        lit = mix(lit[0], 1, glow), mix(lit[1], 1, glow), mix(lit[2], 1, glow)
    colour = tint & 0
    for channel in (0, 1, 2):
        near = _byte(albedo, channel) * _byte(tint, channel) * PER_BYTE * lit[channel]
        colour = colour | convert(minimum(mix(sky[channel], near, clear), 255)) << 8 * channel
    return colour


@inlined
def _scaled(colour: Rgb, amount: Lanes) -> RgbLanes:
    return colour[0] * amount, colour[1] * amount, colour[2] * amount


@inlined
def _added(a: RgbLanes, b: RgbLanes) -> RgbLanes:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def in_average_light(tint: int, channel: int, light: Light) -> f32:
    lit = light.ambient[channel] + f32(0.4) * light.sun[channel] + f32(0.25) * light.lamp[channel]
    return f32(tint >> 8 * channel & 255) * (f32(1) if tint >> 24 else min(lit, f32(1)))


@inlined
def sky_behind(light: Light, ray_y: f32) -> Rgb:
    """The sky behind a row. Haze fades to it, so far things melt into their background."""
    up, haze, zenith = min(max(ray_y * f32(1.9), f32(0)), f32(1)), light.haze, light.zenith
    return mix(haze[0], zenith[0], up), mix(haze[1], zenith[1], up), mix(haze[2], zenith[2], up)


@inlined
def clearness(depth: Lanes, light: Light) -> Lanes:
    """The share of a colour that the haze leaves."""
    far = depth * (1 / light.visibility)
    return _clamp(1.04 / (1 + far * far) - 0.04)


@inlined
def mix(a: Lanes, b: Lanes, share_of_b: Lanes) -> Lanes:
    return a + (b - a) * share_of_b


@inlined
def _clamp(value: Lanes) -> Lanes:
    return minimum(maximum(value, 0), 1)


@inlined
def _byte(word: Lanes, which: int) -> Lanes:
    return convert(word >> 8 * which & 255)
