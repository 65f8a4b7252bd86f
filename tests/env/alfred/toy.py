"""A toy that answers AI2-THOR's actions. It has no geometry: objects are wherever they were last put.

As a program, it stands in for the Unity build, and speaks its side of ai2thor's HTTP protocol.
"""

import http.client
import json
import os
import sys

FLAGS = "pickupable receptacle openable isOpen toggleable isToggled sliceable dirtyable isDirty"
ABILITIES = {
    "receptacle": "ArmChair Bed Bowl Box Cabinet CoffeeMachine CounterTop Cup Desk Drawer Fridge GarbageCan "
    "Microwave Mug Pan Plate Pot Safe Shelf SinkBasin Sofa Toilet",
    "openable": "Box Cabinet Drawer Fridge Laptop Microwave Safe",
    "isOpen": "Box Laptop",
    "toggleable": "DeskLamp Faucet FloorLamp Microwave",
    "sliceable": "Apple Bread Lettuce Potato Tomato",
    "dirtyable": "Bowl Cloth Cup Mug Pan Plate Pot",
}
KITCHEN = ["CounterTop|1|1|1", "Microwave|2|1|1", "Fridge|3|0|1", "Faucet|4|1|1", "Sink|4|1|1|SinkBasin"]


def kind_of(name):
    parts = name.split("|")
    return parts[-1].partition("_")[0] if len(parts) > 4 else parts[0]


class Toy:
    def __init__(self, fixtures=KITCHEN):
        self.fixtures, self.heard = fixtures, []
        self.answer({"action": "Reset"})

    def add(self, name, **flags):
        self.things[name] = {
            **{flag: kind_of(name) in ABILITIES.get(flag, "").split() for flag in FLAGS.split()},
            "objectId": name,
            "objectType": kind_of(name),
            "visible": True,
            "distance": len(self.things),
            "position": dict(zip("xyz", map(float, name.split("|")[1:4]), strict=True)),
            "receptacleObjectIds": None,
            "parentReceptacles": None,
            **flags,
        }

    def answer(self, action):
        self.heard.append(action)
        name, target = action["action"], action.get("objectId")
        if name == "Reset":
            self.things, self.held = {}, None
            self.agent = {"position": {"x": 0, "y": 0, "z": 0}, "rotation": {"y": 0}, "cameraHorizon": 0}
            for fixture in self.fixtures:
                self.add(fixture)
        elif name == "SetObjectPoses":
            is_dirty = any(each.get("StateChange") == "CanBeDirty" for each in self.heard)
            for pose in action["objectPoses"]:
                at = "|".join(f"{pose['position'][axis]:+06.2f}" for axis in "xyz")
                self.add(f"{pose['objectName'].partition('_')[0]}|{at}", pickupable=True, isDirty=is_dirty)
        elif name == "TeleportFull":
            position = {axis: action[axis] for axis in "xyz"}
            self.agent = {
                "position": position,
                "rotation": action["rotation"],
                "cameraHorizon": action["horizon"],
            }
        elif name == "PickupObject":
            self.held = target
            self.put(target, None)
        elif name == "PutObject":
            self.held = None
            self.put(target, [action["receptacleObjectId"]])
        elif name in ("OpenObject", "CloseObject"):
            self.things[target]["isOpen"] = name == "OpenObject"
        elif name in ("ToggleObjectOn", "ToggleObjectOff"):
            self.things[target]["isToggled"] = name == "ToggleObjectOn"
        elif name == "CleanObject":
            self.things[target]["isDirty"] = False
        elif name == "SliceObject":
            for number in range(13):
                self.add(piece := f"{target}|{kind_of(target)}Sliced_{number}", pickupable=True)
                self.put(piece, self.things[target]["parentReceptacles"])

    def put(self, name, places):
        self.things[name]["parentReceptacles"] = places
        for place, thing in self.things.items():
            inside = [each for each, own in self.things.items() if own["parentReceptacles"] == [place]]
            thing["receptacleObjectIds"] = inside or None

    def metadata(self):
        things = list(self.things.values())
        held = [{"objectId": self.held}] if self.held else []
        return {"objects": things, "inventoryObjects": held, "agent": self.agent, "lastActionSuccess": True}


def play_unity():
    """The picture is bright at the top, and Unity sends its rows from the bottom up."""
    width, height = (int(sys.argv[sys.argv.index(f"-screen-{side}") + 1]) for side in ("width", "height"))
    server = http.client.HTTPConnection(os.environ["AI2THOR_HOST"], os.environ["AI2THOR_PORT"])
    toy, action = Toy(), {"action": "Pass", "sequenceId": 0}
    while "action" in action and action["action"] != os.environ.get("TOY_QUITS_AT"):
        toy.answer(action)
        screen = {"screenWidth": width, "screenHeight": height, "colors": None, "thirdPartyCameras": None}
        metadata = {"sequenceId": action["sequenceId"], "agents": [toy.metadata() | screen]}
        parts = {
            'name="image"; filename="image.dat"': bytes(3 * width * (height - 30)) + b"\xff" * 3 * width * 30,
            'name="metadata"': json.dumps(metadata).encode(),
            'name="token"': os.environ["AI2THOR_CLIENT_TOKEN"].encode(),
        }
        body = b""
        for name, content in parts.items():
            kind = "application/octet-stream" if "filename" in name else 'text/plain; charset="utf-8"'
            headers = f"Content-Type: {kind}\r\nContent-disposition: form-data; {name}"
            body += f"\r\n--edge\r\n{headers}\r\n\r\n".encode() + content
        server.request(
            "POST",
            "/train",
            body + b"\r\n--edge--\r\n",
            {"Content-Type": "multipart/form-data; boundary=edge"},
        )
        action = json.load(server.getresponse())


if __name__ == "__main__":
    play_unity()
