"""English words for the parts of a date, as expressions over the tokens of a `Phrase`."""

MONTH_NAMES = (
    "january|february|march|april|may|june|july|august|september|october|november|december"
)
SHORT_MONTHS = "jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
ANY_MONTH = f"{MONTH_NAMES}|{SHORT_MONTHS}"
WEEKDAY_NAMES = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
ANY_WEEKDAY = f"{WEEKDAY_NAMES}|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun"
DAY_PART = "morning|afternoon|evening|night"
FOUR_DIGIT_YEAR = r"(?:1[89]|2[01])\d\d"
UP_TO = "-|~|\u2014|to|till?|until|untill|through|thru|up to|up until"
"""What joins the two ends of a range."""
