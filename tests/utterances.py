"""Model-labelled utterances of domains that the demo does not have."""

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
