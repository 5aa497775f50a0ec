"""What a typo, a letter's courtesy or an emoji costs in first-candidate accuracy.

python -m benchmarks.messy DATA_DIR [--split dev] [--sets sofmattress curekart banking77]

A language model wrote the letters' parts. The rules for courtesy were tuned against `TUNED`, and
never against `HELD_OUT`, which shows how they fare on other letters.
"""

import argparse
import random
import re
from pathlib import Path
from typing import NamedTuple

from benchmarks.accuracy import ask, hits, percent
from benchmarks.data import Remembering, load
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import DEFAULT

BOTS = ("sofmattress", "curekart")
KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
EMOJI = "🙏😊😡👍🔥😭❤🎉🤔✨"


class Parts(NamedTuple):
    greetings: tuple
    openings: tuple
    closings: tuple
    sign_offs: tuple
    names: tuple
    details: tuple


TUNED = Parts(
    (
        "Hi,", "Hello there,", "Dear Sir or Madam,", "Good morning team,", "Hey!", "hi sam,",
        "Dear Customer Relations,", "Greetings from Leeds!", "Hiya folks -", "Afternoon all,",
        "To the support team:", "Hello Mrs Okafor,", "HELLO", "Good day to you.",
        "Good afternoon to the whole crew,", "Hello from Canada!", "Dear helpdesk,", "Hey hey,",
        "Hi, hope I've got the right address.", "Dear Mr Okonkwo,", "hello everyone",
        "Salutations,",
    ),
    (
        "I hope you are doing well.", "Sorry to bother you.", "Quick question.",
        "Trust this note reaches you in good spirits.", "Hope your week is off to a good start!",
        "Apologies for writing so late.", "My name is Dana.", "I hope life is treating you well.",
        "Forgive me for chasing.", "Thanks for the chat on Monday.",
        "A friend suggested I get in touch.", "I know you must be very busy.",
    ),
    (
        "Thanks in advance for your help.", "I look forward to hearing from you.", "Please advise.",
        "Any pointers would be much appreciated.", "Thank you kindly for sorting this out.",
        "Hoping for a speedy reply.", "Have a terrific evening!",
        "Whenever you get a chance is fine.", "I'm counting on you.",
        "Thanks a million for sorting it.", "Have a restful Sunday.",
        "Do drop me a line if anything is unclear.",
    ),
    (
        "Best regards,", "Thanks,", "Kind regards,", "Cheers,", "Sincerely,", "many thanks,",
        "Warm wishes,", "Yours gratefully,", "Thanks a ton!", "Thanks & Regards", "All best,", "--",
        "Ta very much,", "Appreciate it,", "Fond regards,", "Thanks heaps!", "Ever yours,",
        "With sincere thanks,", "Bye for now,", "tnx", "Go well,", "Thanking you,",
    ),
    (
        "John Smith", "Priya", "Dr. Maria Lopez", "tom", "A. K. Sharma", "Wei Zhang", "Mr O'Neill",
        "fatima al-sayed", "Jean-Luc B.", "RAHUL VERMA", "Ingrid Larsen", "Prof. K. Mensah", "dave",
        "Yuki Sato, MBA", "Carlos de la Cruz",
    ),
    (
        "Sent from my iPhone", "Account Manager, Acme Ltd", "+1 555 010 0199", "jo@example.com",
        "Head of Payments | Northwind Traders", "Mob: 07700 900123", "Get Outlook for Android",
        "12 Mill Road, Bristol", "senior buyer at contoso", "Typed on a tiny keyboard",
        "Procurement Officer\nUmbrella plc", "M: 0412 345 678", "Sent from Yahoo Mail on Android",
        "they/them", "linkedin.com/in/example", "Proud member for ten years",
    ),
)  # fmt: skip
HELD_OUT = Parts(
    (
        "Hello to whoever reads this,", "Good morning from sunny Perth!", "Dear Ms Alvarez,",
        "Hi again team,", "Howdy all!", "Dear customer care executive,", "heya",
        "Evening, friends.",
    ),
    (
        "I hope the new year has started well for you.", "Sorry for the long silence.",
        "Thank you for your earlier email.", "I have been a happy customer for ages.",
        "I trust you had a relaxing break.",
    ),
    (
        "I would be glad of a reply this week.", "Thanks for bearing with me.",
        "Let me know if you need anything else from me.", "Wishing you a calm rest of the month.",
        "You have been a great help so far.",
    ),
    (
        "With best compliments,", "Thanks so much!", "Yours in anticipation,", "Kindest thoughts,",
        "Catch you later,", "thanks again", "Much love,", "Respectfully yours,",
    ),
    (
        "Olga Petrova", "Rev. T. Adeyemi", "sunil", "Hana Kim, CPA", "Pierre van der Berg",
    ),
    (
        "Office Administrator\nInitech GmbH", "Tel 020 7946 0958", "Sent while commuting",
        "she/her", "www.example.org", "Loyalty tier: gold",
    ),
)  # fmt: skip


def with_typo(text, chance, shortest=4):
    """One word has two letters swapped, or one dropped, doubled or hit on a neighbouring key."""
    words = list(re.finditer(f"[A-Za-z]{{{shortest},}}", text))
    if not words:
        return text
    word = chance.choice(words)
    place = chance.randrange(word.start(), word.end())
    letter, kind = text[place], chance.choice(("swap", "drop", "double", "neighbour"))
    if kind == "swap":
        place = min(place, word.end() - 2)
        return text[:place] + text[place + 1] + text[place] + text[place + 2 :]
    (row,) = (row for row in KEYBOARD if letter.lower() in row)
    key = row.index(letter.lower())
    beside = chance.choice(row[max(0, key - 1) : key] + row[key + 1 : key + 2])
    typed = {"drop": "", "double": letter * 2, "neighbour": beside}[kind]
    return text[:place] + typed + text[place + 1 :]


def as_letter(text, chance, parts, separator):
    def sometimes(options):
        return [chance.choice(options)] if chance.random() < 0.5 else []

    if separator == " " and text[-1:].isalnum() and chance.random() < 0.5:
        text += "."
    opening = [chance.choice(parts.greetings), *sometimes(parts.openings)]
    signature = [chance.choice(parts.names), *sometimes(parts.details)]
    closing = [*sometimes(parts.closings), chance.choice(parts.sign_offs)]
    signed = (", " if separator == " " else separator).join(signature)
    return separator.join([*opening, text, *closing, signed])


def with_emoji(text, chance):
    emoji = chance.choice(EMOJI) * chance.randint(1, 3)
    return chance.choice((text + emoji, emoji + text, f"{text} {emoji}"))


MESSES = {
    "typo": with_typo,
    "typo, in words of 3 letters too": lambda text, chance: with_typo(text, chance, 3),
    "letter": lambda text, chance: as_letter(text, chance, TUNED, "\n"),
    "letter on one line": lambda text, chance: as_letter(text, chance, TUNED, " "),
    "held-out letter": lambda text, chance: as_letter(text, chance, HELD_OUT, "\n"),
    "held-out letter on one line": lambda text, chance: as_letter(text, chance, HELD_OUT, " "),
    "emoji": with_emoji,
}


def accuracy(model, rows):
    return percent(hits(ask(model, rows), rows))


def messed(rows, mess, least=1000):
    """A small set is repeated with other draws, until there are `least` rows."""
    chance = random.Random(0)
    repeated = rows * -(-least // len(rows))
    return [row | {"utterance": mess(row["utterance"], chance)} for row in repeated]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--sets", nargs="+", default=(*BOTS, "banking77"))
    parser.add_argument("--only", nargs="+", choices=MESSES, default=MESSES)
    options = parser.parse_args()
    encoder = Remembering(open_encoder())
    for name in options.sets:
        split = "traffic" if options.split == "dev" and name in BOTS else options.split
        data = load(options.data, name, split)
        encoder.learn(data.texts())
        model = Model.fit(encoder, DEFAULT, encode_domains(data.domains, encoder))
        clean = accuracy(model, data.rows)
        print(f"\n{name}: accuracy, and its change\n  {'clean':32} {clean:5.1f}")
        for label in options.only:
            found = accuracy(model, messed(data.rows, MESSES[label]))
            print(f"  {label:32} {found:5.1f} {found - clean:+5.1f}", flush=True)


if __name__ == "__main__":
    main()
