"""Model-labelled examples of a few domains."""

WEATHER = [
    "will it rain tomorrow",
    "what's the forecast for the weekend",
    "how cold is it outside",
    "is it going to snow tonight",
    "do I need an umbrella today",
    "how hot will it get this afternoon",
    "is a storm coming",
    "what is the weather like in Paris",
]
MUSIC = [
    "play some jazz",
    "put on my workout playlist",
    "skip this song",
    "I want to hear the new album",
    "play something by the Beatles",
    "shuffle my favourite songs",
    "start some relaxing piano music",
    "play the next track",
]
BANK = [
    "what is my account balance",
    "transfer fifty dollars to savings",
    "show my recent transactions",
    "how much money is in my checking account",
    "freeze my debit card",
    "pay my credit card bill",
    "did my salary reach my account",
    "send money to my sister's account",
]
PIZZA = [
    "order a margherita",
    "I want a large pepperoni pizza",
    "deliver two pizzas to my house",
    "get me a pizza with extra cheese",
    "can I order a vegetarian pizza",
    "one thin crust with mushrooms please",
    "I'd like a pizza for pickup",
    "order my usual from the pizzeria",
]
CANCEL = [
    "cancel my order",
    "I want to cancel the order I placed",
    "please cancel order 5521",
    "stop my order from shipping",
    "I no longer want this purchase",
]
DENY = ["no", "nope", "no thanks", "not at all", "absolutely not"]
THREE = {"weather": WEATHER, "music": MUSIC, "bank": BANK}
ASKED = {
    "will it be sunny on Friday": "weather",
    "play a rock song": "music",
    "how much is left in my savings account": "bank",
}


def flights():
    """Two intents and a slot, in the form that the API takes."""
    cities = {"Oslo": None, "Lima": None, "Cairo": None, "Tokyo": None, "NYC": "New York"}
    starts = {
        "book a flight to ": "book",
        "I need a plane ticket to ": "book",
        "cancel my flight to ": "cancel",
        "call off my plane trip to ": "cancel",
    }
    return [
        {
            "utterance": start + city,
            "intent": intent,
            "slots": [
                {"name": "city", "start": len(start), "end": len(start + city), "canonical": full}
            ],
        }
        for start, intent in starts.items()
        for city, full in cities.items()
    ]
