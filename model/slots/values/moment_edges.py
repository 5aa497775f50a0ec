"""English words that belong to a date or a time which they touch. See `whole.py`."""

from hotroute.model.slots.values.calendar_words import (
    ANY_MONTH,
    ANY_WEEKDAY,
    DAY_PART,
    FOUR_DIGIT_YEAR,
    WEEKDAY_NAMES,
)
from hotroute.model.slots.values.whole import NEGATION, after, before

UNREAD = "unread"
"""What a translation puts for a word that belongs to a date or a time, and has no English rule."""

_UNITS = r"(?:day|week|weekend|fortnight|month|quarter|year|decade|wk|yr)s?"
_CLOCK_UNITS = r"(?:hour|hr|minute|min|second|sec)s?"
_SOME = r"\d\S*|an?|few|several|some|many|couple(?: of)?|half"
_COUNTED = rf"(?:(?:{_SOME}) )?(?:(?:business|working|work|calendar|more|full) )?{_UNITS}"
_WHICH = r"this|that|next|last|previous|following|same|coming|past|other"
_AROUND = r"after|before|following|preceding|prior to|ahead of"
_WEEKDAY_ALONE = rf"(?:(?:this|next|last) )?(?:{ANY_WEEKDAY})"
_DAY_ALONE = rf"(?:(?:{ANY_WEEKDAY})(?: ,)? (?:the )?)?(?:\d\d?(?: th)?|second)"
_ENDS_IN_DAY_OR_MONTH = (
    rf"(?:\S+ ){{0,3}}(?:{ANY_MONTH})(?: \.)?(?: the)?(?: \d\d?(?: th)?)?|\d\d? [/-] \d\d?"
)
_PERIOD = (
    rf"(?:{ANY_MONTH})(?: of| ,)?(?: \d{{4}}|(?: {_WHICH}) year)?|\d{{4}}|q \d"
    rf"|(?:the |this )?(?:(?:{_WHICH}) )?(?:\d+ )?{_UNITS}"
)
_NO_NOUN = r"(?= (?:$|[^\w\s:]|(?:at|in|on|and|or|to|for|please|i|so) ))"

_OF_ANY_MOMENT = [
    NEGATION,
    before(rf"{UNREAD}(?: (?:the|of|on|at|in))*"),
    after(rf"(?:(?:the|of|on|at|in) )*{UNREAD}"),
    after(
        rf"(?:in the (?:{DAY_PART}) )?(?:\+|plus|minus) (?:{_SOME})"
        rf"(?: (?:{_UNITS}|{_CLOCK_UNITS}))?"
    ),
]
_OF_DAYS = [
    *_OF_ANY_MOMENT,
    before(r"(?:every|each)(?: other| second| \d+ th)?|alternate"),
    before(rf"(?:{_COUNTED}|{ANY_WEEKDAY}|night|eve|{_CLOCK_UNITS}) (?:{_AROUND})(?: the)?"),
    before(
        r"(?:weeks?|weekend|fortnight|eve) (?:of|starting|beginning|commencing|ending)(?: the)?"
    ),
    before(rf"(?:(?:business|working) days?|(?:few|several|some|so) {_UNITS}|or so) from(?: the)?"),
    before(r"fiscal|financial|tax|school|academic|lunar|fy"),
    before(r"(?:fiscal|financial|tax|school|academic|lunar) year"),
    before(
        rf"(?:early|mid|late|later|earlier)(?: -| in)?"
        rf"|(?:middle|half|part|rest|end|start|beginning|quarter|summer|winter|spring|autumn|fall"
        rf"|{_UNITS}|(?:{WEEKDAY_NAMES})s?) (?:of|in)(?: the)?|summer|winter|spring|autumn|fall",
        mention=_PERIOD,
    ),
    before(rf"\d+ (?:-|or|to)|{_SOME}|over|under|(?:more|less) than", mention=r"\S+ \S+ ago"),
    after(r"(?:before|but) last|after (?:next|that)|but 1|(?:or so )?(?:ago|hence)"),
    after(rf"(?:, )?(?:in )?(?:{_SOME}) {_UNITS} (?:ago|later|earlier|back|from now|' time)"),
    after(rf"(?:of |in )?(?:the )?(?:{_WHICH}) year|(?:of )?(?:every|each) {_UNITS}"),
    after(rf"(?:of|in) (?:the |that )?(?:(?:{_WHICH}) )?{_UNITS}|bce?"),
]

DATE = [
    *_OF_DAYS,
    before(
        r"good|black|cyber|holy|easter|super|giving|that|same|other|final|penultimate|alternate"
        r"|next|last|\d+ th|second",
        mention=_WEEKDAY_ALONE,
        unless_read=True,
    ),
    before(rf"{FOUR_DIGIT_YEAR}(?: [,/-])?", mention=_ENDS_IN_DAY_OR_MONTH, unless_read=True),
    before(rf"(?:{ANY_MONTH}|{_UNITS})(?: ,)?(?: on)? the", mention=r"\d\d? th|second"),
    before(rf"(?:{WEEKDAY_NAMES})s (?:back )?(?:from|{_AROUND})|{_UNITS} back from"),
    before(r"weekend|week", mention=r"in .*|.* ago"),
    before(rf"(?:{_WHICH}) year(?: ,| in| on)?(?: the)?", mention=rf".*\b(?:{ANY_MONTH}|th)\b.*"),
    before(
        r"(?:more|less|fewer) than|within|at (?:least|most)|over|under",
        mention=rf"(?:\d+|an?) {_UNITS} (?:from|after|before) .*",
    ),
    before(r"(?:second|\d th|next)(?: -)?(?: to)?(?: -)?(?: the)?|\d+ th of", mention=r"last .*"),
    after(r"or (?:so|more|less|\d(?! th))", mention=rf"in .* {_UNITS}"),
    after(rf"in (?:{_SOME}) years?|in {FOUR_DIGIT_YEAR}"),
    after(WEEKDAY_NAMES, mention=r"[1-5] th|second"),
    before(r"\d+ [/-]", mention=r"\d\d? [/-] \d\d?"),
    before(rf"(?:{_WHICH}) (?:month|year)(?: ,| ' s)?(?: on)?", mention=rf"{_WEEKDAY_ALONE}|today"),
    after(
        rf"(?:the )?(?:{_AROUND})(?= $)|next(?= $)|last(?= $)|fortnight"
        rf"|(?:of |in )(?:(?:{_WHICH}) )?(?:{ANY_MONTH})|(?:the )?week (?:{_AROUND}|of)"
        rf"|(?:{_WHICH}) month|in (?:{_SOME}) {_UNITS}|(?:the )?(?:{_WHICH}) week",
        mention=_WEEKDAY_ALONE,
    ),
    after(
        rf"(?:the )?(?:\d\d? th|1[3-9]{_NO_NOUN}|[23]\d{_NO_NOUN})",
        mention=_WEEKDAY_ALONE,
        unless_read=True,
    ),
    after(
        rf"(?:of |in |, )?(?:(?:{_WHICH}) )?(?:{ANY_MONTH}|{FOUR_DIGIT_YEAR})", mention=_DAY_ALONE
    ),
    after(rf"(?:[,/-] )?\d{{2,}}{_NO_NOUN}|/ \d+", mention=_ENDS_IN_DAY_OR_MONTH, unless_read=True),
    after(
        rf"week|fortnight|(?:next|last) (?:week|month)|in (?:{_SOME}) {_UNITS}",
        mention="today|tomorrow|yesterday",
    ),
]

DATE_RANGE = [
    *_OF_DAYS,
    before(r"\d\d?(?: th)? (?:to|and|-)(?: the)? \d\d?(?: th)?(?: in| of)?", mention=_PERIOD),
    before(r"(?:from|between)(?: the)? \d\d?(?: th)? (?:to|and)(?: the)?", mention=r"\d.*"),
    before(r"easter|christmas|thanksgiving|holiday|day|long|that|\d+ th|second", mention="weekend"),
    after("onwards?"),
]

TIME = [
    *_OF_ANY_MOMENT,
    before(rf"(?:(?:{_SOME}) )?(?:{_CLOCK_UNITS}|quarter|half) (?:{_AROUND}|past|of|short of)"),
    before(r"\d\d? (?:past|:)|half|quarter(?: to)?|almost|nearly|(?:utc|gmt) [+-]"),
    before(r"\d\d?(?: oh?)?", mention=r"\d\d?(?: [ap] ?m| oclock)", unless_read=True),
    after(r"and (?:a )?(?:half|quarter)|: \d\S*|[ap]m|[ap] m|and (?:2[5-9]|[3-5]\d) [ap] ?m"),
    after(
        rf"(?:and )?\d\d? {_CLOCK_UNITS}|(?:- |oh? )?\d\d{_NO_NOUN}",
        mention=r"\d\d?(?: oclock)?",
        unless_read=True,
    ),
]
