"""Which meshes can be seen, and in what order."""

from pokegym_env.city.kernel import Array, Record, inlined
from pokegym_env.city.render.lanes import LANES, bits_of, convert, count_of, lane_numbers, load, store
from pokegym_env.city.render.pose import Pose, pose_of, to_camera, turn_back
from pokegym_env.city.render.records import MAX_FACES
from pokegym_env.city.render.screen import FAR_OFF, NEAR, columns_between, key_of, rows_between

HIDE_MARGIN = 0.5


@inlined
def sort_by_distance(instances: Array, eye: Record, order: Array) -> int:
    """List the instances that may lie in the view's wedge in `order`, as squared distance << 16 | number."""
    count = 0
    half_width = eye.centre / eye.focal
    for number in range(len(instances)):
        instance = instances[number]
        pose = pose_of(instance, eye)
        reach = max(-instance.low[0], instance.high[0]) + max(-instance.low[2], instance.high[2])
        in_wedge = abs(pose.x) - reach <= (pose.z + reach) * half_width
        if in_wedge and not (instance.hide_near and _holds_eye(instance, pose)):
            order[1, count] = min(int(pose.x * pose.x + pose.z * pose.z), 0xFFFF) << 16 | number
            count += 1
    store(order[1], count, lane_numbers() | 0xFFFFFFFF)
    for entry in order[1, :count]:  # an entry's rank is the number of smaller ones, which takes no branch
        rank = 0
        for start in range(0, count, LANES):
            rank += count_of(load(order[1], start) < entry)
        order[0, rank] = entry
    return count


@inlined
def _holds_eye(instance: Record, pose: Pose) -> bool:
    x, _, z = turn_back(pose, -pose.x, 0.0, -pose.z)
    across = instance.low[0] - HIDE_MARGIN < x < instance.high[0] + HIDE_MARGIN
    return bool(across and instance.low[2] - HIDE_MARGIN < z < instance.high[2] + HIDE_MARGIN)


@inlined
def nearest_if_seen(instance: Record, pose: Pose, eye: Record, keys: Array) -> float:
    """The least depth of a mesh's box, or FAR_OFF if the box is off the screen or already covered."""
    nearest, farthest, left, right = FAR_OFF, -FAR_OFF, FAR_OFF, -FAR_OFF
    for corner_x in (instance.low[0], instance.high[0]):
        for corner_z in (instance.low[2], instance.high[2]):
            x, _, z = to_camera(pose, corner_x, 0.0, corner_z)
            nearest, farthest = min(nearest, z), max(farthest, z)
            ray_x = x / max(z, NEAR)
            left, right = min(left, ray_x), max(right, ray_x)
    if farthest < NEAR:
        return FAR_OFF
    if nearest < NEAR:
        return NEAR
    bottom, top = instance.low[1] + pose.y, instance.high[1] + pose.y
    start, end = columns_between(left, right, eye)
    first, last = rows_between(
        min(bottom / nearest, bottom / farthest), max(top / nearest, top / farthest), eye
    )
    key = key_of(convert(lane_numbers()) * 0 + 1 / nearest, MAX_FACES - 1)
    for row in range(first, last):
        for column in range(start, end, LANES):
            drawn = load(keys, row * keys.shape[1] + column)
            if bits_of((drawn < key) & (lane_numbers() < end - column)):
                return nearest
    return FAR_OFF
