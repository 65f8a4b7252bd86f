"""The stories that the latent tasks tell: twelve for each kind, and six for `map`, which has each twice."""

from typing import Literal, NamedTuple

from pokegym_env.city.looks import LookKind


class Lineup(NamedTuple):
    """How the looks of some options are drawn.

    They differ in their `colour` alone, in their `shape` alone, in `both`, or as a `grid` of two colours by
    two shapes, in which neither tells an option from the rest. With `none` they are all alike.
    """

    kind: LookKind
    differ_in: Literal["colour", "shape", "both", "grid", "none"]
    shape: str = ""
    """The shape that they all have, if the story fixes it."""


class Fact(NamedTuple):
    """Four options in four places. With `thanks`, the right one is then taken to someone who says that."""

    goal: str
    lineup: Lineup
    prompt: str
    says: str
    refusal: str
    hint: str
    carrying: str | None = None
    thanks: str = ""


FACTS = (
    Fact(
        "Give the letter to whoever it is for. Its address has washed off.",
        Lineup("person", "both"), "Give", "It's for me! Thank you.",
        "Oh no, I've opened it, and it isn't mine.", "It is for {right}.", "letter",
    ),
    Fact(
        "Open the chest that holds the prize. Your key will break after one try.",
        Lineup("device", "colour", "chest"), "Open", "The prize is inside!",
        "It is empty, and the key snaps.", "A note inside says to try {right}.", "key",
    ),
    Fact(
        "Give the medicine to the creature that is ill. You have only one dose.",
        Lineup("creature", "shape"), "Give", "It swallows the dose and perks up.",
        "It gulps the dose, but it was never ill.", "Its tag says that the patient is {right}.", "medicine",
    ),
    Fact(
        "Buy the present that {recipient} wants, and take it to them. They will not say which it is.",
        Lineup("thing", "both"), "Buy", "This is the one. Now take it to them.",
        "Your money is spent, and this is not the one.", "The seller says that they wanted {right}.", "coin",
        thanks="Just what I wanted!",
    ),
    Fact(
        "Say the password to your secret contact. Anyone else will raise the alarm.",
        Lineup("person", "shape"), "Whisper", "At last. I have been waiting for you.",
        "A spy! Help!", "I always did suspect {right}.",
    ),
    Fact(
        "Put your ticket into the gate that it is valid for. The other gates will keep it.",
        Lineup("device", "colour", "gate"), "Insert", "The gate swings open.",
        "The gate swallows your ticket.", "Its display says to use {right}.", "ticket",
    ),
    Fact(
        "Return the purse to its owner. Anyone else will keep it.",
        Lineup("person", "grid"), "Give", "My purse! I had given up hope.",
        "I'll keep this, thanks.", "It really belongs to {right}.", "purse",
    ),
    Fact(
        "Put the lead on the runaway pet. Any other creature will bolt with it.",
        Lineup("creature", "grid"), "Catch", "It wags happily. You have the runaway.",
        "It bolts with your lead.", "A passer-by calls out that the runaway is {right}.", "lead",
    ),
    Fact(
        "Fetch the luggage of {recipient}, and take it to them. You may claim only one piece.",
        Lineup("thing", "colour", "suitcase"), "Claim", "The label matches. Now take it to them.",
        "This is someone else's, and your claim is used up.", "The porter's list names {right}.",
        "claim slip", thanks="My luggage! Thank you.",
    ),
    Fact(
        "Stop the flood with the one control that shuts the sluice. The others jam it.",
        Lineup("device", "both"), "Try", "The sluice shuts with a clang.",
        "The sluice jams open.", "A plate on the back says to use {right}.",
    ),
    Fact(
        "Hand the trophy to the winner of the race. You missed the finish.",
        Lineup("person", "colour"), "Give", "I won it fair and square. Thank you!",
        "For me? How embarrassing. I came last.", "The winner was {right}.", "trophy",
    ),
    Fact(
        "Bid for the genuine antique. The others are fakes, and you can afford only one.",
        Lineup("thing", "grid"), "Bid", "It is genuine, and it is yours.",
        "You have bought a fake.", "The auctioneer says that the real one was {right}.",
    ),
)  # fmt: skip


class Link(NamedTuple):
    """One choice of a chain. `deed` has a place for the list of its options."""

    lineup: Lineup
    deed: str
    prompt: str
    says: str
    refusal: str
    idle: str
    """What its options say when it is not their turn."""


def _device(shape: str, verb: str, says: str, refusal: str) -> Link:
    return Link(
        Lineup("device", "colour", shape), f"{verb} {{}}", verb, says, refusal, "It will not budge just now."
    )


def _people(
    differ_in: Literal["colour", "shape", "both"], deed: str, prompt: str, says: str, refusal: str
) -> Link:
    return Link(Lineup("person", differ_in), deed, prompt, says, refusal, "Not now, please.")


_LEVER = _device("lever", "Pull", "Something clicks into place.", "A fuse blows, and everything goes dead.")
_BELL = _device("bell", "Ring", "It rings true.", "It clangs horribly, and the spell is broken.")
_GATE = _device("gate", "Unlock", "The lock turns sweetly.", "Your key snaps in the lock.")
_CHEST = _device("chest", "Open", "It is full of gold.", "It is a trap, and the alarm goes off.")
_CLERK = _people(
    "colour", "Show the form to {}", "Show", "All in order. Stamped!", "Wrong desk. Form torn up!"
)
_AGENT = _people("shape", "Say the password to {}", "Whisper", "Good. You are one of us.", "A spy! Help!")
_VOTER = _people("both", "Ask for the vote of {}", "Ask", "You have my vote.", "How dare you! You are out.")
_PET = Link(
    Lineup("creature", "shape"), "Feed {}", "Feed", "It eats politely.", "It runs off with the whole bag.",
    "It is not hungry just now.",
)  # fmt: skip
_HERD = _PET._replace(
    lineup=Lineup("creature", "colour"),
    deed="Stroke {}",
    prompt="Stroke",
    says="It purrs.",
    refusal="It bites!",
)
_PROP = Link(
    Lineup("thing", "both"), "Take {}", "Take", "That is on the list.",
    "That is not on the list. The show is off.", "You cannot take that just now.",
)  # fmt: skip


class Chain(NamedTuple):
    """Three choices in three places or, with one link, the same choice three times over."""

    goal: str
    links: tuple[Link, ...]


CHAINS = (
    Chain("Start the engine by pulling the right lever in each of three places.", (_LEVER,) * 3),
    Chain("Play the secret tune of three notes. A bell may come in it more than once.", (_BELL,)),
    Chain("Get your form stamped by the right clerk in each of three places.", (_CLERK,) * 3),
    Chain("Reach the treasure through the right gate, lever and chest.", (_GATE, _LEVER, _CHEST)),
    Chain("Feed the one tame creature in each of three places.", (_PET,) * 3),
    Chain("Collect the right prop for the show from each of three places.", (_PROP,) * 3),
    Chain("Find your one true contact in each of three places.", (_AGENT,) * 3),
    Chain("Open the vault with its code of three pulls. A lever may come in it more than once.", (_LEVER,)),
    Chain("Join the club by passing its three tests.", (_AGENT, _HERD, _BELL)),
    Chain("Find the three hoards of gold, one in each of three places.", (_CHEST,) * 3),
    Chain("Win over your one supporter in each of three places.", (_VOTER,) * 3),
    Chain("Get the parade ready with the right prop, mascot and permit.", (_PROP, _PET, _CLERK)),
)


class Crowd(NamedTuple):
    """A crowd in which some `colours` and some `shapes` are marks. `goal` says what to do to which."""

    goal: str
    kind: LookKind
    colours: int
    shapes: int
    prompt: str
    says: str
    refusal: str
    carrying: str | None = None


CROWDS = (
    Crowd("Give the invitation to a member of the club.", "person", 4, 0, "Give",
          "Yes, I'm a member. I'll be there!", "No, I'm not a member. Into the bin it goes.", "invitation"),
    Crowd("Feed the berry to a creature that can digest it.", "creature", 0, 4, "Feed",
          "Yes! It munches happily.", "No. It spits the berry into the gutter.", "berry"),
    Crowd("Pick up a thing that has a prize in it.", "thing", 2, 2, "Take",
          "Yes! A prize drops out.", "No. It is empty, and you had only one go."),
    Crowd("Sell your ticket to a fan of the band.", "person", 0, 5, "Sell",
          "Yes, I love that band!", "No, I can't stand them. I'm calling the police.", "ticket"),
    Crowd("Put the battery into a device that still works.", "device", 2, 2, "Insert",
          "Yes! It hums into life.", "No. It fizzles, and the battery is ruined.", "battery"),
    Crowd("Stroke a creature that is tame.", "creature", 5, 0, "Stroke",
          "Yes, it is tame. It purrs.", "No. It bites, and you have to go home."),
    Crowd("Pass the message to a member of the secret society.", "person", 2, 2, "Whisper",
          "Yes. I shall pass it on.", "No idea what you mean. Guards!", "message"),
    Crowd("Buy a thing that is in the sale.", "thing", 0, 5, "Buy",
          "Yes, that is half price.", "No, that is full price, and your money is gone.", "coin"),
    Crowd("Pin the rosette on a creature that has won a prize.", "creature", 3, 2, "Pin",
          "Yes! It struts proudly.", "No. It eats the rosette.", "rosette"),
    Crowd("Try your key on a device that it fits.", "device", 6, 0, "Unlock",
          "Yes! The key turns.", "No. The key snaps.", "key"),
    Crowd("Ask a doctor for help.", "person", 3, 3, "Ask",
          "Yes, I'm a doctor. Lead the way.", "No, I'm no doctor, and now it is too late."),
    Crowd("Take a thing that belongs to the theatre.", "thing", 3, 3, "Take",
          "Yes, it has the theatre's stamp.", "No. Its owner shouts: Stop, thief!"),
)  # fmt: skip


class Search(NamedTuple):
    """A hiding place in each of the twelve shops, and `outdoors` more in the streets.

    If they are all alike, only PressA finds the goal. Otherwise it has a look of its own. Either way, `goal`
    has a place for that look.
    """

    goal: str
    lineup: Lineup
    outdoors: int
    says: str
    elsewhere: str


SEARCHES = (
    Search("Find {}, who is inside one of the shops, and talk to them.", Lineup("person", "both"), 0,
           "You found me!", "You must want someone else."),
    Search("Find the treasure. It is in {} in one of the shops, or in one of four like it in the streets.",
           Lineup("device", "none", "chest"), 4, "The treasure is inside!", "This one is empty."),
    Search("Find {}, which has strayed into one of the shops, and greet it.", Lineup("creature", "both"), 0,
           "It perks up at once. You have found it!", "It blinks at you. It is not the one."),
    Search("Collect your parcel from one of the shops. In each, ask {}.", Lineup("person", "none"), 0,
           "Here is your parcel.", "No parcel here, sorry. Try another shop."),
    Search("Find {}, which was left inside one of the shops, and pick it up.", Lineup("thing", "both"), 0,
           "This is the one. You pick it up.", "This is not the one. You leave it where it is."),
    Search("Find the bell that still rings. It is {} in one of the shops, "
           "or one of four like it in the streets.",
           Lineup("device", "none", "bell"), 4, "It rings out across the town!", "This one is cracked."),
)  # fmt: skip
