"""Numbers, amounts and durations, in several languages. The right values are model-labelled."""

# ruff: noqa: RUF001 (words in other scripts)

import pytest

from hotroute.model.schema.answer import SlotValue
from tests.model.slots.finding import search, slots, values

NUMBERS = {
    "en-US": {
        "two and a half million": 2_500_000,
        "three quarters of a cup": 0.75,
        "a dozen and a half": 18,
        "three point five million": 3_500_000,
        "2 crore 50 lakh": 25_000_000,
        "1 1/2": 1.5,
        "one thousand, two hundred and five": 1205,
        "1.234,56": 1234.56,
    },
    "de-DE": {"anderthalb Millionen": 1_500_000, "zweieinhalbtausend": 2500, "1,5 Mio.": 1_500_000},
    "de-CH": {"1'500.25": 1500.25},
    "es-ES": {"millón y medio": 1_500_000, "dos mil millones": 2 * 10**9, "un billón": 10**12},
    "es-419": {"1,500": 1500},
    "fr-FR": {"mille": 1000, "un demi-million": 500_000, "1 234,5": 1234.5},
    "ru": {"две с половиной тысячи": 2500, "двести сорок два": 242, "5 тыс.": 5000},
    "hi": {"डेढ़ लाख": 150_000, "साढ़े तीन सौ": 350, "पौने दो करोड़": 17_500_000, "५००": 500},
    "zh": {"一万五": 15_000, "一百零五": 105, "四分之一": 0.25, "1.5亿": 150_000_000},
    "ja": {"百五": 105, "3億5000万": 350_000_000},
    "pl": {"2,5 miliona": 2_500_000},
}
AMOUNTS = {
    "en-US": {
        "half a million dollars": (500_000, "USD"),
        "$3 mil": (3_000_000, "USD"),
        "$1.3 trillion": (1.3e12, "USD"),
        "AUD $40": (40, "AUD"),
        "A$40": (40, "AUD"),
        "hk$ 100 million": (1e8, "HKD"),
        "20 pounds Egyptian": (20, "EGP"),
        "Canadian $5": (5, "CAD"),
        "A $5 t-shirt": (5, "USD"),
        "80 pence": (0.8, "GBP"),
        "three $ 200 cheques": (200, "USD"),
        "a dollar and a half": (1.5, "USD"),
        "$20 and 43c": (20.43, "USD"),
        "20 Jamaican dollars": (20, "JMD"),
        "-$5": (-5, "USD"),
        "1.500 KWD": (1.5, "KWD"),
    },
    "de-DE": {"3 Millionen Euro": (3e6, "EUR"), "€1.500": (1500, "EUR"), "20,- €": (20, "EUR")},
    "es-MX": {"$ 5 mil": (5000, "MXN"), "3 millones de dólares": (3e6, "USD")},
    "fr": {"5€50": (5.5, "EUR"), "1,5 Md€": (1.5e9, "EUR")},
    "ru": {"5 тыс. руб.": (5000, "RUB"), "100 рублей 50 копеек": (100.5, "RUB")},
    "hi": {"डेढ़ सौ रुपये": (150, "INR"), "₹5 lakh": (5e5, "INR")},
    "zh-CN": {"三块五毛二": (3.52, "CNY"), "三块零五分": (3.05, "CNY"), "¥300": (300, "CNY")},
    "zh-Hant": {"兩萬元": (20_000, "TWD")},
    "ja-JP": {"¥3万": (30_000, "JPY"), "明日1万円を送金して": (10_000, "JPY")},
    "zz": {"5 euros": (5, "EUR")},
}
DURATIONS = {
    "en-US": {
        "a 1/2 hour": "PT30M",
        "3/4 of an hour": "PT45M",
        "an hour and three quarters": "PT1H45M",
        "two 20 minute timers": "PT20M",
    },
    "de": {
        "anderthalb Stunden": "PT1H30M",
        "ein einhalb Stunden": "PT1H30M",
        "ein dreiviertel Stunden": "PT1H45M",
    },
    "es": {"media hora": "PT30M", "hora y media": "PT1H30M", "tres cuartos de hora": "PT45M"},
    "fr": {"une heure et quart": "PT1H15M", "une demi-heure": "PT30M"},
    "ru": {"полчаса": "PT30M", "час двадцать минут": "PT1H20M"},
    "hi": {"ढाई घंटे": "PT2H30M"},
    "zh": {"一个半小时": "PT1H30M", "三小时零五分": "PT3H5M"},
    "ja": {"1時間半": "PT1H30M", "3ヶ月": "P3M"},
    "pl": {"2 godziny": "PT2H"},
}
NO_VALUE = {
    (
        "number",
        "en-US",
    ): "the last one|a very tough one|a few hundred|nineteen ninety|5 to 10|not 5|one over three",
    ("number", "de"): "halb acht|ein paar hundert",
    ("number", "ru"): "двадцать первый|несколько тысяч",
    ("number", "zh"): "十几|三四个|星期三",
    ("money", None): "€1.500|£20 USD|$5-10|5 to 10 million dollars|thousands of dollars|Z$5",
    ("money", "en-US"): "5 pounds of flour|two fifty dollars|3 euros and 5 pence",
    ("money", "ko"): "삼만 원",
    ("money", "tr"): "2 buçuk milyon euro",
    ("duration", "en-US"): "an hour or two|2 business days|1:30 hours|an hour less ten minutes",
    ("duration", "es"): "una hora menos cuarto|3 días hábiles|a las 5 horas",
    ("duration", "ru"): "в 5 часов|5 часов вечера|в 2020 году|неделю и 2 дня",
    ("duration", "ja"): "7時30分|3月5日|2、3日|令和5年|21世紀|10分20回",
}


@pytest.mark.parametrize(
    ("kind", "cases"), [("number", NUMBERS), ("money", AMOUNTS), ("duration", DURATIONS)]
)
def test_all_of_a_mention_is_read(kind, cases):
    def shown(value):
        return dict(zip(("amount", "currency"), value, strict=True)) if kind == "money" else value

    right = {(tag, text): [shown(v)] for tag, own in cases.items() for text, v in own.items()}
    assert {(tag, text): values(kind, text, tag) for tag, text in right} == right


def test_a_part_of_a_mention_gives_no_value():
    given = {
        text: [value for value in values(kind, text, tag) if value is not None]
        for (kind, tag), texts in NO_VALUE.items()
        for text in texts.split("|")
    }
    assert {text: found for text, found in given.items() if found} == {}


@pytest.mark.parametrize(
    ("kind", "text", "part", "right"),
    [
        ("number", "three quarters of a cup", "three", 0.75),
        ("number", "the last one", "one", None),
        ("money", "three $ 200 cheques", "three $", None),
        ("duration", "a few hours and 5 minutes", "5 minutes", None),
    ],
)
def test_a_part_that_an_expert_tags_is_not_read_alone(kind, text, part, right):
    tagged = SlotValue("x", part, text.index(part), text.index(part) + len(part))
    assert search({"x": {"type": kind}}, text).with_values(tagged).resolved == right


def test_the_ends_of_a_named_range_are_doubtful_and_borrow_nothing():
    ends = slots({"x": {"type": "money"}}, "between $5 and $10")
    assert [(end.resolved["amount"], end.confidence) for end in ends] == [(5, 0.5), (10, 0.5)]
    assert values("number", "from 5 to 10 thousand") == [None]


def test_a_relative_time_reads_a_fraction_of_an_hour():
    assert values("time", "in 3/4 of an hour") == ["09:45"]
    assert values("time", "in a 1/2 hour") == ["09:30"]
