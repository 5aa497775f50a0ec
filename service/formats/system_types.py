"""Other products' built-in entities, such as `sys.date`, and hotroute's type for each."""

_NAMES = {
    "number": (
        "amazon.number amazon.four_digit_number snips/number sys.number sys.number-integer "
        "sys.cardinal sys-number wit$number number quantity.number"
    ),
    "money": (
        "amazon.currency snips/amountofmoney sys.unit-currency sys-currency wit$amount_of_money "
        "money quantity.currency amount-of-money amountofmoney"
    ),
    "date": "amazon.date snips/date sys.date sys-date date",
    "date_range": "snips/dateperiod sys.date-period daterange date_range",
    "time": "amazon.time snips/time sys.time sys-time",
    "datetime": "snips/datetime sys.date-time wit$datetime datetime datetimev2 time",
    "duration": "amazon.duration snips/duration sys.duration wit$duration duration",
    "email": "amazon.emailaddress sys.email wit$email email",
    "phone": "amazon.phonenumber sys.phone-number wit$phone_number phonenumber phone-number",
    "url": "sys.url wit$url url",
    "yes_no": "amazon.confirmation choice.boolean boolean yes_no",
}
"""Rasa has Duckling's names, whose `time` may also be a day."""
_TYPES = {name: kind for kind, names in _NAMES.items() for name in names.split()}

SAMPLES = {
    "number": ("2", "three", "12", "5", "twenty"),
    "money": ("$20", "15 euros", "£4.50", "fifty dollars", "€100"),
    "date": ("tomorrow", "Friday", "March 3", "next Monday", "2025-06-14"),
    "date_range": ("last month", "this weekend", "3 to 6 May", "next week", "this year"),
    "time": ("7 pm", "18:30", "noon", "9 am", "half past six"),
    "datetime": ("tomorrow", "Friday at 7 pm", "tonight", "March 3", "Monday at 9:30"),
    "duration": ("ten minutes", "2 hours", "30 seconds", "half an hour", "3 days"),
    "email": ("ana@example.com", "j.lee@example.org", "info@example.net"),
    "phone": ("202 555 0143", "+44 20 7946 0958", "415-555-0199"),
    "url": ("example.com", "https://example.org/help", "www.example.net"),
    "yes_no": ("yes", "no", "sure", "nope"),
}
"""They fill a template's blank where the files give no value."""


def system_type(entity: str) -> str | None:
    return _TYPES.get(entity.lower())
