"""Dates, times and ranges: the whole mention or nothing. The right values are model-labelled."""

import pytest

from hotroute.model.schema.answer import SlotValue
from hotroute.model.schema.query import Expectation
from hotroute.model.slots.replies import Reply
from hotroute.model.slots.values.wordings.listed import listed_wording
from hotroute.service.http.rasa_values import additional_info
from tests.model.slots.finding import search, slots, values


def days(first, last):
    return {"from": first, "to": last}


READ = {
    ("date", "en-US"): {
        "born June 9 91": "1991-06-09",
        "2020-oct-5": "2020-10-05",
        "Thursday 24": "2022-03-24",
        "3 weeks from April 2": "2022-04-23",
        "for 3 nights from Friday": "2022-03-18",
        "Good Friday": "2022-04-15",
        "my Black Friday order": "2022-11-25",
        "the day after Thanksgiving": "2022-11-25",
        "not tomorrow": None,
        "a few days from Friday": None,
        "Friday the week after next": None,
        "the 5th in June": None,
    },
    ("date", "en-CA"): {"Thanksgiving": "2022-10-10"},
    ("date", "en"): {"Thanksgiving": None},
    ("datetime", "en-US"): {
        "tomorrow at eight p m": "2022-03-16T20:00:00+01:00",
        "seven-thirty tomorrow evening": "2022-03-16T19:30:00+01:00",
        "4 May at 9:00 (PST)": "2022-05-04T09:00:00-08:00",
        "18:00, 2 May (UTC+9)": "2022-05-02T18:00:00+09:00",
        "4 May at 3pm London time": "2022-05-04T15:00:00+01:00",
        "3pm Lagos time": None,
        "every day at 7am": None,
        "an hour before 5pm": None,
    },
    ("time", "en-US"): {"9am PST": None, "9am CET": "09:00", "two four p. m.": None},
    ("date_range", "en-GB"): {
        "last month": days("2022-02-01", "2022-02-28"),
        "this weekend": days("2022-03-19", "2022-03-20"),
        "3 to 6 May": days("2022-05-03", "2022-05-06"),
        "from 3 February to 20 March 2020": days("2020-02-03", "2020-03-20"),
        "between Monday and Friday": days("2022-03-21", "2022-03-25"),
        "since February": days("2022-02-01", "2022-03-15"),
        "Q1 2021": days("2021-01-01", "2021-03-31"),
        "last April": days("2021-04-01", "2021-04-30"),
        "fiscal year 2020": None,
        "until May": None,
        "the first week of May": None,
    },
    ("date", "de-DE"): {
        "heute Morgen": "2022-03-15",
        "am 12.05.": "2022-05-12",
        "zwei Tage vor dem dritten Mai": "2022-05-01",
        "übernächsten Freitag": None,
    },
    ("time", "de-DE"): {"um 8:30 abends": "20:30", "um halb acht morgens": "07:30"},
    ("date_range", "de-DE"): {"vom 3. bis 6. Mai": days("2022-05-03", "2022-05-06")},
    ("date", "es-ES"): {"esta mañana": "2022-03-15", "pasado mañana": "2022-03-17"},
    ("time", "es-ES"): {"a las 4:30 de la tarde": "16:30"},
    ("date_range", "es-MX"): {"el mes pasado": days("2022-02-01", "2022-02-28")},
    ("datetime", "fr"): {"demain à huit heures et quart du soir": "2022-03-16T20:15:00+01:00"},
    ("date", "ja-JP"): {"明日1万円を送金して": "2022-03-16", "二週間後の土曜日": "2022-04-02"},
    ("time", "ja-JP"): {"午後三時三十分に": "15:30"},
    ("datetime", "zh-TW"): {"下週五下午3點": "2022-03-25T15:00:00+01:00"},
    ("date", "no"): {"i morgen": "2022-03-16", "3. mai": "2022-05-03", "ikke i morgen": None},
    ("date", "pt-BR"): {"3 de maio de 2020": "2020-05-03", "sexta-feira passada": None},
    ("date", "hi"): {"आज": "2022-03-15", "कल": None},
}


@pytest.mark.parametrize(("kind", "locale"), READ)
def test_a_mention_is_read_whole_or_has_no_value(kind, locale):
    wanted = READ[kind, locale]
    assert {text: values(kind, text, locale) for text in wanted} == {
        text: [value] for text, value in wanted.items()
    }


def test_a_greeting_is_not_tomorrow():
    assert values("date", "Guten Morgen", "de") == values("date", "god morgen", "no") == []


def test_the_start_of_a_range_takes_the_year_of_its_end():
    assert values("date", "from 3 February to 20 March 2020") == ["2020-02-03", "2020-03-20"]


def test_a_date_after_a_time_is_not_a_second_time():
    types = {"date": {"type": "date"}, "time": {"type": "time"}}
    given = slots(types, "wake me at 7am on 25/12", tagged=[SlotValue("time", "25", 18, 20)])
    assert [(s.name, s.resolved) for s in given] == [("time", "07:00"), ("date", "2022-12-25")]


def test_a_date_in_digits_is_not_taken_for_an_unreadable_number():
    given = slots({"n": {"type": "number"}, "day": {"type": "date"}}, "I want 9/3/2019")
    assert [(slot.name, slot.resolved) for slot in given] == [("day", "2019-03-09")]


def test_two_readings_stay_doubtful_beside_an_expert_and_in_a_reply():
    types, text = {"x": {"type": "time"}}, "lunch at 1"
    asked = Reply(search(types, "at 1"), Expectation(domain="d", slot="x")).filled([])
    given = [*slots(types, text), *slots(types, text, tagged=[SlotValue("x", "1", 9, 10)]), *asked]
    assert [(s.resolved, s.alternatives, s.confidence) for s in given] == [
        ("13:00", ["01:00"], 0.5),
        ("13:00", ["01:00"], 0.5),
        ("01:00", ["13:00"], 0.5),
    ]


def test_a_tagged_part_of_a_mention_is_not_read_alone():
    found = search({"x": {"type": "date"}}, "not tomorrow")
    assert found.with_values(SlotValue("x", "tomorrow", 4, 12)).resolved is None
    found = search({"x": {"type": "date"}}, "3 weeks from April 2")
    assert found.with_values(SlotValue("x", "April 2", 13, 20)).resolved is None


def test_a_padded_hour_does_not_take_the_half_of_the_other_end():
    assert values("time", "from 08:00 to 9 pm") == ["08:00", "21:00"]


def test_confidence_tells_sure_from_doubtful_in_any_language():
    def confidence(kind, text, locale):
        return slots({"x": {"type": kind}}, text, locale)[0].confidence

    assert [confidence("time", text, "de") for text in ("um 15 Uhr", "um 3 Uhr")] == [1, 0.5]
    assert [confidence("date", text, "it") for text in ("il 3 maggio", "domani forse")] == [1, 0.5]


@pytest.mark.parametrize("language", ["ar", "fi", "he", "ko", "pl", "th", "tr", "uk", "vi"])
def test_a_wording_is_built_from_the_libraries_names(language):
    assert "TOMORROW" in [english for _, english in listed_wording(language).rules]


def test_rasa_gets_a_range_as_an_interval_that_ends_after_its_last_day():
    now = search({}, "x")._now
    info = additional_info(days("2022-05-03", "2022-05-06"), [], now)
    assert info["type"] == "interval"
    assert info["value"] == days("2022-05-03T00:00:00.000+01:00", "2022-05-07T00:00:00.000+01:00")
