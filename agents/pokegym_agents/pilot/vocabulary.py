"""What the pilot's eyes can name. Each name is the phrase by which instructions refer to the thing."""

FACADES = (
    *("BAKERY", "CAFE", "FLOWERS", "GROCER", "HOTEL", "ICE CREAM"),
    *("BOOKS", "CLINIC", "MUSIC", "POST", "PIZZA", "TOYS"),
    *("clock tower", "lighthouse", "windmill", "glasshouse", "outdoor staircase", "red ladder"),
    *("a house", "fenced garden", "barrier"),
)
SIGHTS = ("fountain", "golden statue", "carousel", "market stalls", "pond", "pink blossom tree")
CROSSINGS = ("bridge", "alley", "water")
WAYS = ("door", "EXIT", "ladder", "stairs")

HATS = ("top hat", "straw hat", "cap", "party hat", "no hat")
CREATURES = ("long-eared creature", "long-legged bird", "floating fish", "tortoise", "giant snail")
THINGS = ("suitcase", "gift box", "umbrella", "watering can", "drum")
KINDS = {"person": HATS, "creature": CREATURES, "thing": THINGS}
SHAPES = (*HATS, *CREATURES, *THINGS)
COLOURS = ("red", "yellow", "green", "blue", "purple", "white")

LAYERS = {"facade": FACADES, "sight": SIGHTS, "crossing": CROSSINGS, "way": WAYS, "figure": SHAPES}
"""A column of a view shows at most one thing of each layer: the nearest."""

STATES = {
    "prompt": ("none", "person", "creature", "thing", "way", "prop"),
    "dialogue": ("none", "small talk", "request"),
    "ground": ("street", "room", "stairs", "roof"),
}
"""What a view says as a whole."""
