"""Model-labelled utterances of domains that the demo does not have."""

import itertools

RIDES = [
    "get me a ride home",
    "book a taxi to the airport",
    "call me a cab",
    "where is my driver",
    "order a car to the station",
    "cancel my taxi",
    "how much is a cab to the centre",
    "I need a lift downtown",
    "send a driver to pick me up",
    "is there a taxi nearby",
]
LAUNDRY = [
    "start the washing machine",
    "is the dryer done",
    "how long is left on the wash cycle",
    "run a delicate wash",
    "put the tumble dryer on",
]
PLANTS = [
    "when should I water my fern",
    "why are my tomato leaves yellow",
    "how much sun does a cactus need",
    "how do I repot an orchid",
    "what fertiliser suits roses",
]


def variations(*parts):
    """Every way to take one phrase from each list."""
    return [" ".join(phrases) for phrases in itertools.product(*parts)]


PARCELS = variations(
    ["where is", "please track", "when will I get", "any news of", "what happened to", "find"],
    ["my parcel", "the package", "my delivery", "the shipment", "my order"],
    ["from last week", "from the bookshop", "that is late", "for my mother"],
)


GIFT_CARDS = [
    "do you sell gift cards",
    "can I buy a gift card",
    "I want a gift card for my sister",
    "how do I redeem a gift card",
    "are gift cards available",
    "my gift card does not work",
]
