"""Small generated domains. In a pattern, `[name]` stands for a value of that slot."""

import random
import re

from tests.model.building import a_domain, a_slot, an_example

VALUES = {
    "city": ["Oslo", "Lima", "New York", "Cairo", "San Diego", "Tokyo", "Berlin", "Cape Town"],
    "day": ["today", "tomorrow", "Monday", "next Friday", "Sunday", "this weekend"],
    "count": ["two", "three", "4", "12", "five"],
}
PATTERNS = {
    "weather": {
        "forecast": ["weather in [city] [day]", "will it rain [day] in [city]", "forecast [day]"],
        "sunset": ["when is sunset in [city]", "what time does the sun go down [day]"],
    },
    "flights": {
        "book": ["book [count] seats to [city]", "fly me to [city] [day]", "a ticket for [day]"],
        "cancel": ["cancel my flight to [city]", "call off the trip [day]"],
    },
    "hotels": {
        "reserve": ["reserve [count] rooms in [city]", "I need a bed in [city] [day]"],
        "check_out": ["we check out [day]", "leaving the hotel in [city] [day]"],
    },
}


def fill(pattern, intent, choose):
    text, slots = "", []
    for i, part in enumerate(re.split(r"\[(\w+)]", pattern)):
        value = choose(part) if i % 2 else part
        if i % 2:
            slots.append(a_slot(part, len(text), len(text) + len(value)))
        text += value
    return an_example(text, intent=intent, slots=tuple(slots))


def generate(name, count=40, patterns=None, values=VALUES):
    chance = random.Random(name)
    lines = [(p, intent) for intent, some in (patterns or PATTERNS[name]).items() for p in some]
    rows = (
        fill(*lines[i % len(lines)], lambda slot: chance.choice(values[slot])) for i in range(count)
    )
    return a_domain(name, tuple(rows))
