"""The built-in types. The right values are model-labelled."""

import json
import random
from datetime import date, timedelta

import pytest

from tests.model.slots.finding import slots, values

KINDS = (
    "number",
    "money",
    "date",
    "date_range",
    "time",
    "datetime",
    "duration",
    "email",
    "phone",
    "url",
)


def money(amount, currency):
    return {"amount": amount, "currency": currency}


READ = {
    "date": {
        "see you tomorrow": "2022-03-16",
        "the day after tomorrow": "2022-03-17",
        "on Friday": "2022-03-18",
        "on Tuesday": "2022-03-22",
        "next Wednesday": "2022-03-23",
        "last Monday": "2022-03-14",
        "Saturday last week": "2022-03-12",
        "a week on Friday": "2022-03-25",
        "Thursday in two weeks": "2022-03-31",
        "the twenty-first of May": "2022-05-21",
        "February four nineteen seventy two": "1972-02-04",
        "Sep. the 22nd, 2020": "2020-09-22",
        "on Jan 3rd": "2023-01-03",
        "on 6 March": "2022-03-06",
        "Feb 29": "2024-02-29",
        "on the 3rd": "2022-04-03",
        "the first Friday of next month": "2022-04-01",
        "by the end of the month": "2022-03-31",
        "six months ago": "2021-09-15",
        "in a fortnight": "2022-03-29",
        "since last month": "2022-02-01",
        "until May": "2022-05-31",
        "on 9/3/2019": "2019-03-09",
        "10 Jan 19": "2019-01-10",
        "2022-04-05": "2022-04-05",
    },
    "time": {
        "at 7": "07:00",
        "at 7 tonight": "19:00",
        "tomorrow evening at 8": "20:00",
        "good evening, at 7 please": "07:00",
        "twenty-five to seven P.M.": "18:35",
        "quarter past twelve am": "00:15",
        "ten to midnight": "23:50",
        "half seven": "07:30",
        "at nine oh five": "09:05",
        "7.30pm": "19:30",
        "430am": "04:30",
        "half past 3 at night": "03:30",
        "5ish in the afternoon": "17:00",
        "noon": "12:00",
        "in half an hour": "09:30",
    },
    "datetime": {
        "7pm on Friday": "2022-03-18T19:00:00+01:00",
        "at 8 tonight": "2022-03-15T20:00:00+01:00",
        "Friday at midnight": "2022-03-19T00:00:00+01:00",
        "at 7": "2022-03-16T07:00:00+01:00",
        "tomorrow book me in at 7pm": "2022-03-16T19:00:00+01:00",
        "tomorrow": "2022-03-16T00:00:00+01:00",
        "in 20 minutes": "2022-03-15T09:20:00+01:00",
        "2022-03-16T18:35:00-05:00": "2022-03-16T18:35:00-05:00",
    },
    "duration": {
        "a 20-minute timer": "PT20M",
        "an hour and a half": "PT1H30M",
        "90 mins": "PT1H30M",
        "1h30": "PT1H30M",
        "a thirty second break": "PT30S",
        "two weeks": "P2W",
        "for 3 nights": "P3D",
        "a year and a half": "P1Y6M",
    },
    "money": {
        "41.55£": money(41.55, "GBP"),
        "a thousand pounds": money(1000, "GBP"),
        "2.5 million dollars": money(2_500_000, "USD"),
        "five dollars and twenty cents": money(5.2, "USD"),
        "$20 CAD": money(20, "CAD"),
        "give us $5k": money(5000, "USD"),
        "1 000 euros": money(1000, "EUR"),
        "50p": money(0.5, "GBP"),
        "500 rupees": money(500, None),
        "send 400 to Bob": money(400, None),
    },
    "number": {
        "twenty one": 21,
        "two and a half": 2.5,
        "1,500": 1500,
        "it is -5 outside": -5,
        "on 3 May at 5:30 for 4 people": 4,
        "5kg": 5,
    },
    "email": {"write to Bob.X@Example.COM.": "Bob.X@example.com"},
    "url": {
        "see HTTPS://Example.com:443/A?b=1.": "https://example.com/A?b=1",
        "(www.example.org/x)": "https://www.example.org/x",
    },
    "phone": {"020 7946 0018 5 times": "+442079460018", "+1 (415) 555-0171": "+14155550171"},
}
UNREADABLE = {
    "date": [
        "30 February",
        "every Friday",
        "Friday 3 May",
        "next week",
        "the 4th each month",
        "two working days before Friday",
        "in 99999999 days",
    ],
    "time": ["25:00", "13 am"],
    "datetime": ["tomorrow evening", "5pm IST", "next week at 5pm"],
    "duration": ["5-10 minutes", "half a month"],
    "money": ["1,5 euros"],
    "number": ["1,5", "12345678901234567890"],
}
NOT_THERE = {
    "date": ["I may need a second card", "it sat on the 3rd floor", "add 1/2 cup", "open 24/7"],
    "time": ["at 7 stores", "I paid 7.30", "on 3 May", "2 to 3 people"],
    "duration": ["£50 a week", "25 minutes past 7"],
    "money": ["2 tickets", "try 5", "order QP-48213", "in 20 minutes"],
    "number": ["a new one", "QP-48213", "lamp_2"],
    "url": ["a@example.com", "notes.txt"],
    "phone": ["2022-03-16"],
}


@pytest.mark.parametrize("kind", READ)
def test_a_value_is_found_and_read(kind):
    assert {text: values(kind, text) for text in READ[kind]} == {
        text: [value] for text, value in READ[kind].items()
    }


@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_value_that_cannot_be_read_is_not_guessed(kind):
    assert {text: values(kind, text) for text in UNREADABLE[kind]} == {
        text: [None] for text in UNREADABLE[kind]
    }


@pytest.mark.parametrize("kind", NOT_THERE)
def test_ordinary_words_and_codes_are_not_values(kind):
    assert [text for text in NOT_THERE[kind] if values(kind, text)] == []


def test_one_end_of_a_range_borrows_what_the_other_says():
    assert values("date", "from the 3rd to the 5th of June") == ["2022-06-03", "2022-06-05"]
    assert values("date", "May 3-5") == ["2022-05-03", "2022-05-05"]
    assert values("time", "between 7 and 9 pm") == ["19:00", "21:00"]
    assert values("time", "from 10 to 11 am") == ["10:00", "11:00"]


def test_a_slot_can_prefer_the_past_or_the_future():
    text = "Friday or 6 March or the 20th or 3 May"
    past = ["2022-03-11", "2022-03-06", "2022-02-20", "2021-05-03"]
    assert values("date", text, prefer="past") == past
    assert values("date", text, prefer="future")[:2] == ["2022-03-18", "2023-03-06"]
    assert values("datetime", "at 10 pm", prefer="past") == ["2022-03-14T22:00:00+01:00"]


def test_the_locale_decides_the_order_the_decimal_mark_and_the_dollar():
    by_locale = [values("date", "on 3/4", tag)[0] for tag in ("en-GB", "en_us", "en", None)]
    assert by_locale == ["2022-04-03", "2022-03-04", None, None]
    assert values("date", "on 4/23", "en") == ["2022-04-23"]
    assert values("number", "1,5 oder 1.500 oder einundzwanzig", "de-DE") == [1.5, 1500, 21]
    assert values("money", "$5", "en-AU") == [money(5, "AUD")]
    assert values("phone", "415-555-0171", "en") == [None]


def test_other_languages_get_dates_and_no_guesses():
    assert values("date", "ich will am 3. Mai nach Berlin und so", "de-DE") == ["2022-05-03"]
    assert values("datetime", "morgen um 7 Uhr", "de") == ["2022-03-16T07:00:00+01:00"]
    assert values("duration", "Timer für 20 Minuten", "de") == ["PT20M"]
    assert values("date", "letzten Freitag", "de") == ["2022-03-11"]
    assert values("date", "pour demain", "fr-FR") == ["2022-03-16"]
    assert values("date", "tomorrow", "zz") == []


def test_any_day_is_read_back_however_it_is_written():
    chance = random.Random(0)
    for _ in range(60):
        day = date(1950, 1, 1) + timedelta(chance.randrange(40_000))
        for form in ("%d/%m/%Y", "%A %-d %B %Y", "%b %-d, %Y", "%Y-%m-%d", "%d.%m.%Y"):
            assert values("date", f"it was on {day:{form}}, I think") == [day.isoformat()]


def test_no_jumble_of_words_raises_or_gives_overlapping_slots():
    chance, types = random.Random(0), {kind: {"type": kind} for kind in KINDS}
    words = " ".join(text for texts in READ.values() for text in texts).split()
    words += ["0", "00", "31", "9999", "1e9", "zero", "o", "billion", *"½²٣İß-/:.,'$明🙂"]
    for turn in range(200):
        text = chance.choice([" ", " ", "", "-"]).join(
            chance.choices(words, k=chance.randint(1, 7))
        )
        given = slots(types, text, "de" if turn % 20 == 0 else "en-GB")
        edges = [edge for slot in given for edge in (slot.start, slot.end)]
        assert edges == sorted(edges) and all(s.value == text[s.start : s.end] for s in given), text
        json.dumps([slot.resolved for slot in given], allow_nan=False)
