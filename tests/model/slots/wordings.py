"""Model-written wordings of known numbers, amounts and durations, in English, German and Spanish.

Each function draws a text and its value. Nothing here uses the tables of the code that reads them.
"""

from fractions import Fraction

SMALL = {
    "en": """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen""",
    "de": """null ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn
        fünfzehn sechzehn siebzehn achtzehn neunzehn""",
    "es": """cero un dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince
        dieciséis diecisiete dieciocho diecinueve veinte veintiún veintidós veintitrés veinticuatro
        veinticinco veintiséis veintisiete veintiocho veintinueve""",
}
TENS = {
    "en": "- - twenty thirty forty fifty sixty seventy eighty ninety",
    "de": "- - zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig",
    "es": "- - veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa",
}
SPANISH_HUNDREDS = """- ciento doscientos trescientos cuatrocientos quinientos seiscientos
    setecientos ochocientos novecientos"""
SCALES = {
    "en": {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12, "k": 10**3},
    "de": {"Tausend": 10**3, "Millionen": 10**6, "Mio.": 10**6, "Mrd.": 10**9, "Billionen": 10**12},
    "es": {"mil": 10**3, "millones": 10**6, "mil millones": 10**9, "billones": 10**12},
}
# With {n}, the value is n times the first number, plus the second.
FRACTIONS = {
    "en": {
        "half a million": (0, 500_000),
        "a quarter of a million": (0, 250_000),
        "three quarters of a billion": (0, 750_000_000),
        "a million and a half": (0, 1_500_000),
        "{n} and a half million": (10**6, 500_000),
        "{n} and a half": (1, 0.5),
        "{n} and three quarters": (1, 0.75),
        "{n} point two five": (1, 0.25),
        "{n} dozen": (12, 0),
    },
    "de": {
        "eine halbe Million": (0, 500_000),
        "eine Viertelmillion": (0, 250_000),
        "anderthalb Milliarden": (0, 1_500_000_000),
        "{n}einhalb Millionen": (10**6, 500_000),
        "{n}einhalb": (1, 0.5),
        "{n} Komma zwei fünf": (1, 0.25),
        "{n} Dutzend": (12, 0),
    },
    "es": {
        "medio millón": (0, 500_000),
        "un cuarto de millón": (0, 250_000),
        "millón y medio": (0, 1_500_000),
        "{n} millones y medio": (10**6, 500_000),
        "{n} y medio": (1, 0.5),
        "{n} coma veinticinco": (1, 0.25),
        "{n} docenas": (12, 0),
    },
}
CURRENCIES = {
    "en": "${}=USD|{} dollars=USD|£{}=GBP|{} euros=EUR|AUD ${}=AUD|{} Canadian dollars=CAD",
    "de": "{} €=EUR|{} Euro=EUR|{} US-Dollar=USD|{} Schweizer Franken=CHF|GBP {}=GBP|{} Yen=JPY",
    "es": "{} €=EUR|{} euros=EUR|{} dólares=USD|{} pesos mexicanos=MXN|{} libras=GBP|CHF {}=CHF",
}
CENTS = {
    "en": "{} euros and {} cents",
    "de": "{} Euro und {} Cent",
    "es": "{} euros con {} céntimos",
}
# In minutes.
LENGTHS = {
    "en": {
        "{n} minutes": (1, 0),
        "{n} hrs": (60, 0),
        "{n} and a half hours": (60, 30),
        "{n} hours and a quarter": (60, 15),
        "{n} hours and twenty minutes": (60, 20),
        "{n} 1/2 hours": (60, 30),
        "an hour and {n} minutes": (1, 60),
        "3/4 of an hour": (0, 45),
        "a 1/2 hour": (0, 30),
    },
    "de": {
        "{n} Minuten": (1, 0),
        "{n} Std.": (60, 0),
        "{n} einhalb Stunden": (60, 30),
        "{n} Stunden und zwanzig Minuten": (60, 20),
        "eine Stunde {n} Minuten": (1, 60),
        "eine Dreiviertelstunde": (0, 45),
        "anderthalb Stunden": (0, 90),
        "eine halbe Stunde": (0, 30),
    },
    "es": {
        "{n} minutos": (1, 0),
        "{n} h": (60, 0),
        "{n} horas y media": (60, 30),
        "{n} horas y cuarto": (60, 15),
        "una hora y {n} minutos": (1, 60),
        "tres cuartos de hora": (0, 45),
        "hora y media": (0, 90),
        "media hora": (0, 30),
    },
}
PLAIN = {
    "en": "{}|make it {}, please|I said {} yesterday|is {} enough?|about {}.",
    "de": "{}|bitte {}, danke|ich sagte {} gestern|reichen {}?|etwa {}!",
    "es": "{}|pon {}, por favor|dije {} ayer|¿bastan {}?|quizá {}.",
}
# Beside these, the value alone is wrong.
CHANGING = {
    "en": "not {}|instead of {}|{} and a bit|{} or {other}|{other} to {}|between {other} and {}",
    "de": "nicht {}|statt {}|{} oder {other}|{other} bis {}|zwischen {other} und {}",
    "es": "no {}|en vez de {}|{} y pico|{} o {other}|de {other} a {}|entre {other} y {}",
}


def spelt(number, language):
    """Below a million."""
    small, tens = SMALL[language].split(), TENS[language].split()
    if number < len(small):
        return small[number]
    size = 10 if number < 100 else 100 if number < 1000 else 1000
    times, rest = divmod(number, size)
    many, more = spelt(times, language), spelt(rest, language) if rest else ""
    if language == "de":
        if size == 10:
            return f"{more}{'und' * bool(rest)}{tens[times]}"
        return f"{many}{'hundert' if size == 100 else 'tausend'}{more}"
    if language == "en":
        first = {10: tens[times % 10], 100: f"{many} hundred", 1000: f"{many} thousand"}[size]
        link = "-" if size == 10 else " and " if rest < 100 else " "
    else:
        hundreds = SPANISH_HUNDREDS.split()[times % 10] if number != 100 else "cien"
        first = {10: tens[times % 10], 100: hundreds, 1000: f"{many} mil" if times > 1 else "mil"}[
            size
        ]
        link = " y " if size == 10 else " "
    return first + (link + more if rest else "")


def in_digits(value, language, decimals=0):
    english = f"{float(value):,.{decimals}f}"
    return english if language == "en" else english.translate(str.maketrans(",.", ".,"))


def either(chance, number, language):
    return chance.choice([spelt(number, language), in_digits(number, language)])


def a_number(chance, language):
    way = chance.randrange(4)
    if way == 0:
        value = chance.randrange(2, 10 ** chance.randint(1, 6))
        return either(chance, value, language), value
    if way == 1:
        value = Fraction(chance.randrange(100, 10**8), 100)
        return in_digits(value, language, 2), value
    if way == 2:
        word, size = chance.choice(list(SCALES[language].items()))
        times = Fraction(chance.randrange(11, 999), 10)
        return f"{in_digits(times, language, 1)} {word}", times * size
    (wording, (times, more)), n = (
        chance.choice(list(FRACTIONS[language].items())),
        chance.randint(2, 99),
    )
    return wording.format(n=spelt(n, language)), n * times + more


def number(chance, language):
    text, value = a_number(chance, language)
    return text, float(value)


def money(chance, language):
    if chance.random() < 0.15:
        whole, cents = chance.randint(2, 999), chance.randint(2, 99)
        text = CENTS[language].format(*(either(chance, n, language) for n in (whole, cents)))
        return text, {"amount": (whole * 100 + cents) / 100, "currency": "EUR"}
    text, value = a_number(chance, language)
    wordings = [w for w in CURRENCIES[language].split("|") if text[0].isdigit() or w[0] == "{"]
    wording, code = chance.choice(wordings).split("=")
    if language == "es" and "ll" in text and wording[3:].islower():
        text += " de"
    return wording.format(text), {"amount": float(value), "currency": code}


def duration(chance, language):
    (wording, (times, more)), n = (
        chance.choice(list(LENGTHS[language].items())),
        chance.randint(2, 59),
    )
    hours, minutes = divmod(n * times + more, 60)
    value = "PT" + f"{hours}H" * bool(hours) + f"{minutes}M" * bool(minutes)
    return wording.format(n=either(chance, n, language)), value
