"""German dates and times."""

from hotroute.model.slots.values.wordings.rules import (
    DAY_NUMBER,
    HOUR,
    LENGTH,
    MINUTE,
    MONTH,
    MONTH_NUMBER,
    MONTHS,
    UNIT,
    WEEKDAY,
    WEEKDAYS,
    Rule,
    Wording,
    clock,
    day_and_month,
    each_as,
)

_E = "(?:e[mnrs]?)"
_DAYS = "montag dienstag mittwoch donnerstag freitag (?:samstag|sonnabend) sonntag"
_ANY_DAY = _DAYS.replace(" ", "|")
_PARTS = "morgen|vormittag|mittag|nachmittag|abend|nacht"
_NO_COUNT = rf"(?![.:,]?\d|\.? ?{MONTH}| {UNIT}| (?:personen|leute|gaste|euro|grad|prozent))"

_NAMES: list[Rule] = [
    (r"(?:guten?|schonen?) (?:morgen|tag|abend|nacht)|schones wochenende", "SO"),
    ("karfreitag", "GOOD FRIDAY"),
    ("grundonnerstag", "MAUNDY THURSDAY"),
    ("aschermittwoch", "ASH WEDNESDAY"),
    ("ostersonntag", "EASTER SUNDAY"),
    ("ostermontag", "EASTER MONDAY"),
    ("ostern", "EASTER"),
    ("pfingstsonntag", "WHIT SUNDAY"),
    ("pfingstmontag", "WHIT MONDAY"),
    ("christi himmelfahrt", "ASCENSION DAY"),
    ("heiligabend|heiligen? abend", "CHRISTMAS EVE"),
    (r"(?:1TH|1\.) weihnachts(?:feier)?tag", "CHRISTMAS DAY"),
    (r"(?:2TH|2\.) weihnachts(?:feier)?tag", "BOXING DAY"),
    ("silvester", "NEW YEARS EVE"),
    ("neujahr(?:stag)?", "NEW YEARS DAY"),
    ("valentinstag", "VALENTINES DAY"),
    ("weihnachten|pfingsten|advent|kw ?\\d\\d?|kalenderwoche", "THAT DAY"),
    (rf"({_ANY_DAY})({_PARTS})(s?)", r"\1\3 \2"),
    (rf"(?:{_ANY_DAY})(?:s|en?)", "MONDAYS"),
    ("zuruck", "BACK"),
    *each_as(_DAYS, WEEKDAYS),
    *(
        (rf"{s}\.?(?=,? (?:den )?\d\d?\.)", day)
        for s, day in each_as("mo di mi do fr sa", WEEKDAYS[:6])
    ),
    *each_as(
        r"januar|janner|jan\.? februar|feb\.? mae?rz|mrz\.?|mar\. april|apr\.? mai juni|jun\.? "
        r"juli|jul\.? august|aug\.? september|sept?\.? oktober|okt\.? november|nov\.? "
        r"dezember|dez\.?",
        MONTHS,
    ),
    ("halben? stunde", "HALF AN HOUR"),
    (r"(?:1 |eine[rm]? )?dreiviertelstunde", "45 MINUTE"),
    (r"(?:1 |eine[rm]? )?viertel ?stunde", "15 MINUTE"),
    ("(?:1 |eine[rm]? )HALF AN", "HALF AN"),
    ("anderthalb|eineinhalb", "1.5"),
    *each_as(
        r"sekunden? minuten?|min\.? stunden?|std\.? tag(?:e[ns]?)? wochenende wochen? "
        r"monat(?:e[ns]?|s)? quartals? jahr(?:e[ns]?)?",
        ["SECOND", "MINUTE", "HOUR", "DAY", "WEEKEND", "WEEK", "MONTH", "QUARTER", "YEAR"],
    ),
    (rf"ein(?:e[mnrs]?)?(?= (?:{UNIT}|uhr))", "1"),
    (rf"(\d+),(\d+)(?= {UNIT})", r"\1.\2"),
    (rf"(?<=[A-Z] )und(?= \d+ {UNIT})", "AND"),
]
_DAYS_AND_PARTS: list[Rule] = [
    (rf"(?:ue?ber)+nae?chst{_E}|(?:vor)+letzt{_E}|ue?berue?bermorgen|vorvorgestern", "UNREAD"),
    ("heute (?:morgen|fruh|vormittag)|diesen morgen", "THIS MORNING"),
    ("heute nachmittag", "THIS AFTERNOON"),
    ("heute abend", "THIS EVENING"),
    ("heute nacht", "TONIGHT"),
    (rf"({WEEKDAY}|gestern|vorgestern|ue?bermorgen|morgen) morgen", r"\1 MORNING"),
    (r"(?:am|im) (?:(?:fruhen|spaten) )?morgen|in der fruhe?", "IN THE MORNING"),
    (rf"(?<=jeden )morgen|(?:de[mnr]|eine[mn]|1|{_E}?(?:fruh|spat|selb|ganz)en) morgen", "MORNING"),
    (r"(?:nae?chsten|folgenden|anderen) morgen", "NEXT DAY MORNING"),
    ("ue?bermorgen", "DAY AFTER TOMORROW"),
    ("vorgestern", "DAY BEFORE YESTERDAY"),
    (rf"morgen|morgig{_E}(?: DAY)?", "TOMORROW"),
    (rf"heute?|heutig{_E}(?: DAY)?", "TODAY"),
    (rf"gestern|gestrig{_E}(?: DAY)?", "YESTERDAY"),
    ("morgens|fruh|(?:am )?vormittags?", "IN THE MORNING"),
    (r"(?:am )?(?:fruhen |spaten )?nachmittags?|mittags?(?= (?:um|gegen) )", "IN THE AFTERNOON"),
    ("(?:am )?(?:fruhen |spaten )?abends?", "IN THE EVENING"),
    ("nachts|in der nacht", "AT NIGHT"),
    ("nacht", "NIGHT"),
    ("mittags?", "NOON"),
    ("mitternachts?", "MIDNIGHT"),
    ("jetzt|sofort", "NOW"),
]
_CLOCK: list[Rule] = [
    (rf"(\d+) (?:MINUTE )?vor halb {HOUR}", lambda m: f"{30 + int(m[1])} MINUTES TO {m[2]}"),
    (
        rf"(\d\d?) (?:MINUTE )?nach halb {HOUR}",
        lambda m: f"{abs(30 - int(m[1]))} MINUTES TO {m[2]}",
    ),
    (rf"halb {HOUR}{_NO_COUNT}", r"30 MINUTES TO \1"),
    (rf"(?:dreiviertel|3 viertel|viertel vor) {HOUR}", r"15 MINUTES TO \1"),
    (rf"viertel nach {HOUR}", r"15 MINUTES PAST \1"),
    (rf"viertel {HOUR}", r"45 MINUTES TO \1"),
    (rf"(?<![:.]){MINUTE} (?:MINUTE )?vor {HOUR}{_NO_COUNT}", r"\1 MINUTES TO \2"),
    (rf"(?<![:.]){MINUTE} (?:MINUTE )?nach {HOUR}{_NO_COUNT}", r"\1 MINUTES PAST \2"),
    (rf"{HOUR}[:.](\d\d) ?(?:uhr|h)", clock),
    (rf"(?<=um ){HOUR}\.(\d\d)(?!\.\d)", clock),
    (
        rf"{HOUR} ?uhr (?:und (?=\d+ MINUTE))?(?![1-9] [a-z]){MINUTE}"
        rf"(?: MINUTE)?{_NO_COUNT}(?!\. \w| ?uhr)",
        clock,
    ),
    (rf"{HOUR} ?uhr|(?<=um )(\d\d?) ?h", lambda m: f"{m[1] or m[2]} OCLOCK"),
    (r"(?<![:.])(\d\d?)(?= ?(?:bis|-) ?\d\d?(?: OCLOCK|:\d\d))", r"\1 OCLOCK"),
    (r"kurz (?:vor|nach)", "UNREAD"),
    (r"(?:\w+er|\w+ische[rn]?) zeit|ortszeit", "TIME ZONE"),
]
_DATES: list[Rule] = [
    (rf"{DAY_NUMBER}\. ?{MONTH_NUMBER}\. ?(\d{{4}})", lambda m: f"{day_and_month(m)} {m[3]}"),
    (rf"{DAY_NUMBER}\.{MONTH_NUMBER}\.(\d\d)", lambda m: f"{day_and_month(m)} '{m[3]}"),
    (rf"(?<![.,]){DAY_NUMBER}\. ?{MONTH_NUMBER}\.", day_and_month),
    (rf"(?<=am ){DAY_NUMBER}\.{MONTH_NUMBER}(?![.,]\d)", day_and_month),
    (rf"{DAY_NUMBER}TH {MONTH_NUMBER}TH", day_and_month),
    (rf"(?<![:.,]){DAY_NUMBER}\.(?= ?(?:{MONTH}|{WEEKDAY}|-|bis |und ))", r"\1TH"),
    (rf"(am|vom|zum|de[mnr]|bis|ab) {DAY_NUMBER}\.", r"\1 \2TH"),
    (r"(\d\d?)\.-(\d\d?)\.?", r"\1TH - \2TH"),
    (rf"(TODAY|TOMORROW) in ({LENGTH})", r"\2 FROM \1"),
    (rf"(TODAY|YESTERDAY) vor ({LENGTH})", r"\2 BEFORE \1"),
    (rf"(?<![A-Z] )vor ({LENGTH})|(?<=DAY )vor ({LENGTH})", lambda m: f"{m[1] or m[2]} AGO"),
    (rf"seit ({LENGTH})", r"SINCE \1 AGO"),
    (rf"nae?chst{_E}(?= {WEEKDAY})", "NEAREST"),
    (rf"(?:de[mnr] |die |das )?(?:nae?chst|kommend){_E}(?= {UNIT})", "NEXT"),
    (rf"nae?chst{_E}", "NEXT"),
    (rf"kommend{_E}", "COMING"),
    (rf"(?:letzt|vergangen|vorig){_E}", "LAST"),
    (rf"dies{_E}", "THIS"),
    (rf"folgend{_E}|darauf\w*", "FOLLOWING"),
    (rf"dieswochig{_E}", "THIS WEEK"),
    (rf"jed{_E}|alle(?= \d)", "EVERY"),
    (rf"taglich{_E}?|werktags|wochentags", "DAILY"),
    ("monatsende", "END OF THE MONTH"),
    ("jahresende", "END OF THE YEAR"),
    (r"ende(?: de[rs])?", "END OF"),
    (r"anfang|mitte|danach|davor|zuvor|spater|fruher|vorher|werk\w*tag\w*", "UNREAD"),
    (r"(?<=TH )des(?= (?:MONTH|NEXT|LAST))|(?<=DAY )(?:des|der)(?= [A-Z])", "OF"),
    (r"END OF (?=(?:MONTH|YEAR|WEEK)\b)(\w+)", r"END OF THE \1"),
]
_SMALL_WORDS: list[Rule] = [
    (r"nicht|aus?ser|außer|(?:an)?statt|keinesfalls|nie", "NOT"),
    ("plus", "PLUS"),
    ("minus", "MINUS"),
    (r"um|gegen", "AT"),
    (r"(?:am|an)(?= \d+TH)", "ON THE"),
    ("am|an", "ON"),
    ("im|in", "IN"),
    ("vom|von|ab", "FROM"),
    ("bis(?: zum| zur)?", "UNTIL"),
    ("zum|fur|fuer", "FOR"),
    ("seit", "SINCE"),
    ("zwischen", "BETWEEN"),
    ("vor", "BEFORE"),
    ("nach", "AFTER"),
    ("und", "AND"),
    ("oder", "OR"),
    ("de[mnrs]|die|das", "THE"),
    ("war|waren|wurde|hatte", "WAS"),
    ("geboren", "BORN"),
    (r"weck\w*|aufweck\w*|aufstehen|fruhstuck", "WAKE"),
    ("abendessen", "DINNER"),
    ("mittagessen|kaffee|tisch", "LUNCH"),
    (r"bitte|ich|wir|mi[rt]|mich|uns|zu|bei|auf|ein|ist|habe?n?|sein|erinnern|stellen|geht", "SO"),
]

WORDING = Wording(
    [*_NAMES, *_DAYS_AND_PARTS, *_CLOCK, *_DATES, *_SMALL_WORDS], "DE", nouns_have_capitals=True
)
