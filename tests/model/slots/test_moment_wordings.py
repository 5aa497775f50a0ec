"""Known dates and times in many wordings, with words beside them that change their meaning."""

import random
from datetime import date, time, timedelta

import pytest
from babel.dates import format_date

from tests.model.slots.finding import slots

TODAY = date(2022, 3, 15)
HOURS = {
    "en": "twelve one two three four five six seven eight nine ten eleven",
    "de": "zwölf eins zwei drei vier fünf sechs sieben acht neun zehn elf",
    "es": "doce una dos tres cuatro cinco seis siete ocho nueve diez once",
}
SENTENCES = {
    "en": ["{}", "book it {} please", "I need a room {}, thanks", "is {} possible?"],
    "de": ["{}", "buche es {} bitte", "ich brauche {} ein Zimmer", "geht es {}?"],
    "es": ["{}", "resérvalo {} por favor", "necesito una sala {}, gracias", "¿es posible {}?"],
}
DATE_PATTERNS = {
    "en": ["d MMMM y", "MMMM d, y", "EEEE d MMM y", "dd/MM/y", "y-MM-dd", "y-MMM-d", "d-MMM-y"],
    "de": ["d. MMMM y", "EEEE, 'den' d. MMMM y", "dd.MM.y", "d.M.y", "d. MMM y", "y-MM-dd"],
    "es": ["d 'de' MMMM 'de' y", "EEEE d 'de' MMMM 'del' y", "dd/MM/y", "d MMM y", "y-MM-dd"],
}
NEAR_DAYS = {
    "en": {"today": 0, "tomorrow": 1, "the day after tomorrow": 2, "yesterday": -1},
    "de": {"heute Morgen": 0, "morgen früh": 1, "übermorgen": 2, "vorgestern": -2},
    "es": {"esta mañana": 0, "mañana por la mañana": 1, "pasado mañana": 2, "anteayer": -2},
}
COUNTED = {
    "en": {"in {} days": 1, "{} days ago": -1, "in {} weeks": 7, "{} weeks ago": -7},
    "de": {"in {} Tagen": 1, "vor {} Tagen": -1, "in {} Wochen": 7, "vor {} Wochen": -7},
    "es": {"dentro de {} días": 1, "hace {} días": -1, "en {} semanas": 7, "hace {} semanas": -7},
}
# Each with the days or the minutes that it adds. None where no value is right.
BESIDE_A_DATE = {
    "en": {"not {}": None, "except {}": None, "the week after {}": None, "before {}": None,
           "a few days before {}": None, "3 weeks from {}": 21, "two days before {}": -2,
           "the day after {}": 1, "{} plus 2 days": None, "5 working days after {}": None},
    "de": {"nicht {}": None, "außer {}": None, "die Woche nach {}": None, "vor {}": None,
           "ein paar Tage vor {}": None, "3 Wochen nach {}": 21, "zwei Tage vor {}": -2,
           "einen Tag nach {}": 1, "{} plus 2 Tage": None, "5 Werktage nach {}": None},
    "es": {"no {}": None, "excepto {}": None, "la semana después de {}": None, "antes de {}": None,
           "unos días antes de {}": None, "3 semanas después de {}": 21, "dos días antes de {}": -2,
           "un día después de {}": 1, "{} más 2 días": None, "5 días hábiles tras {}": None},
}  # fmt: skip
BESIDE_A_TIME = {
    "en": {"not at {}": None, "an hour before {}": -60, "ten minutes after {}": 10,
           "shortly after {}": None, "{} Tokyo time": None, "{} (UTC-5)": None},
    "de": {"nicht um {}": None, "eine Stunde vor {}": -60, "zehn Minuten nach {}": 10,
           "kurz nach {}": None, "{} Tokioter Zeit": None, "{} (UTC-5)": None},
    "es": {"no a las {}": None, "una hora antes de las {}": -60,
           "diez minutos después de las {}": 10, "poco después de las {}": None,
           "a las {} hora de Tokio": None, "a las {} (UTC-5)": None},
}  # fmt: skip
AT = {"en": "at {}", "de": "um {}", "es": "a las {}"}
HALVES = {
    "en": [("am", "pm"), ("a m", "p m"), ("a.m.", "p.m."), ("in the morning", "in the evening")],
    "de": [("morgens", "abends"), ("früh", "am Abend")],
    "es": [("de la mañana", "de la tarde"), ("a. m.", "p. m.")],
}
ON_THE_CLOCK = {  # By minutes past the hour. `now` is the hour, and `then` the one after it.
    "en": {0: ["{now}", "{now} o'clock"], 15: ["quarter past {now}", "{now} fifteen"],
           30: ["half past {now}", "{now}-thirty", "{digits}:30"], 45: ["a quarter to {then}"]},
    "de": {0: ["{now} Uhr", "{digits} Uhr"], 15: ["viertel nach {now}", "{digits}.15 Uhr"],
           30: ["halb {then}", "{now} Uhr dreißig", "{digits}:30"], 45: ["viertel vor {then}"]},
    "es": {0: ["{now}", "{now} en punto"], 15: ["{now} y cuarto", "{now} y quince"],
           30: ["{now} y media", "{digits}:30"], 45: ["{then} menos cuarto"]},
}  # fmt: skip


def a_date(chance, language):
    if (kind := chance.random()) < 0.15:
        words, days = chance.choice(list(NEAR_DAYS[language].items()))
    elif kind < 0.3:
        words, unit = chance.choice(list(COUNTED[language].items()))
        words, days = words.format(count := chance.randint(2, 9)), count * unit
    else:
        days = chance.randint(-9000, 3000)
        words = format_date(
            TODAY + timedelta(days), chance.choice(DATE_PATTERNS[language]), language
        )
    beside, shift = "{}", 0
    if chance.random() < 0.5 and not 0.15 <= kind < 0.3:
        beside, shift = chance.choice(list(BESIDE_A_DATE[language].items()))
    return beside.format(words), None if shift is None else str(TODAY + timedelta(days + shift))


def a_time(chance, language):
    hour, minute = chance.choice([*range(2, 11), *range(17, 23)]), chance.choice([0, 15, 30, 45])
    names = HOURS[language].split()
    words = chance.choice(ON_THE_CLOCK[language][minute]).format(
        now=names[hour % 12], then=names[hour % 12 + 1], digits=hour % 12
    )
    if (kind := chance.random()) < 0.25:
        words = f"{hour:02}:{minute:02}"
    elif kind < 0.85:  # The rest do not say which half of the day.
        words += " " + chance.choice(HALVES[language])[hour > 12]
    beside, shift = AT[language], 0
    if chance.random() < 0.4:
        beside, shift = chance.choice(list(BESIDE_A_TIME[language].items()))
    moved = None if shift is None else time(*divmod(60 * hour + minute + shift, 60))
    return beside.format(words), moved and moved.isoformat("minutes")


@pytest.mark.parametrize("locale", ["en-GB", "de-DE", "es-ES"])
@pytest.mark.parametrize(("kind", "write"), [("date", a_date), ("time", a_time)])
def test_no_sure_value_is_wrong_and_most_are_read(kind, write, locale):
    chance, language, wrong, read = random.Random(0), locale[:2], [], []
    for _ in range(200):
        words, right = write(chance, language)
        text = chance.choice(SENTENCES[language]).format(words)
        given = [s for s in slots({"x": {"type": kind}}, text, locale) if s.resolved]
        wrong += [(text, s.resolved) for s in given if s.confidence > 0.5 and s.resolved != right]
        if right:
            read.append(any(right in (s.resolved, *(s.alternatives or ())) for s in given))
    assert wrong == []
    assert sum(read) / len(read) > 0.75
