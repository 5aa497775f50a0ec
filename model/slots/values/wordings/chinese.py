"""Chinese dates and times, in simplified and traditional characters."""

from hotroute.model.slots.values.wordings.rules import (
    DAY_NUMBER,
    LENGTH,
    MONTH,
    MONTH_NUMBER,
    MONTHS,
    WEEKDAYS,
    Rule,
    Wording,
    clock,
    each_as,
    han_digits,
    month_and_day,
)

_NUMERALS = "[\u3007零一二两兩三四五六七八九十百千]{1,8}"
_WEEK, _ONE = "(?:星期|[周週]|[礼禮]拜)", "[个個]?"
_TIME = r"\d\d?(?::\d\d| OCLOCK)"
_STEPS = {"[这這本]": "THIS", "下": "NEXT", "上": "LAST"}
_DAYS = list(zip(["一", "二", "三", "四", "五", "六", "[日天]"], WEEKDAYS, strict=True))

_RULES: list[Rule] = [
    ("[早晚]上好|下午好|(?<![午上晨点點])一[点點](?![半钟鐘\\d一二三四五十])", "SO"),
    (
        rf"(?:下下|上上){_ONE}(?:{_WEEK}|月)|大[后後前]天|[农農阴陰][历曆]|民[国國]",
        "UNREAD THAT DAY UNREAD",
    ),
    (rf"每{_ONE}(?={_WEEK}|月|年)", "EVERY"),
    *((rf"(?<![早晚马馬一]){sign}{_ONE}(?={_WEEK}|月)", step) for sign, step in _STEPS.items()),
    *((rf"(?<=[TS] ){_WEEK}{sign}", f"WEEK {day}") for sign, day in _DAYS),
    *((f"{_WEEK}{sign}", day) for sign, day in _DAYS),
    ("[周週]末", "WEEKEND"),
    (rf"(?<=[TS] ){_WEEK}", "WEEK"),
    (r"(?<=[TSY] )月", "MONTH"),
    (
        rf"{_NUMERALS}(?=[年月日号號点點分秒天周週个個]|小[时時]|星期)|(?<=[点點]){_NUMERALS}(?!刻)",
        han_digits,
    ),
    ("[后後]天", "DAY AFTER TOMORROW"),
    ("前天", "DAY BEFORE YESTERDAY"),
    ("今[天日]", "TODAY"),
    ("明[天日]", "TOMORROW"),
    ("昨[天日]", "YESTERDAY"),
    ("今晚", "TONIGHT"),
    ("明晚", "TOMORROW NIGHT"),
    ("昨晚", "LAST NIGHT"),
    ("今早", "THIS MORNING"),
    ("明早", "TOMORROW MORNING"),
    ("每天", "DAILY"),
    ("今年", "THIS YEAR"),
    ("明年", "NEXT YEAR"),
    ("去年", "LAST YEAR"),
    ("[圣聖][诞誕][节節]", "CHRISTMAS"),
    (rf"半{_ONE}小[时時]", "HALF AN HOUR"),
    (rf"(\d+) ?{_ONE}小[时時]", r"\1 HOUR"),
    (r"(\d+) ?分[钟鐘]", r"\1 MINUTE"),
    (r"(\d+) ?天", r"\1 DAY"),
    (rf"(\d+) ?{_ONE}{_WEEK}", r"\1 WEEK"),
    (r"(\d+) ?[个個]月", r"\1 MONTH"),
    (r"(?<!\d)(\d\d?) ?年(?=[以之]?[后後前])", r"\1 YEAR"),
    (r"(\d\d?) ?[点點] ?一刻", r"\1:15"),
    (r"(\d\d?) ?[点點] ?三刻", r"\1:45"),
    (r"(\d\d?) ?[点點时時] ?(\d\d?) ?分?", clock),
    (r"(\d\d?) ?[点點]半", r"\1:30"),
    (r"(\d\d?) ?[点點][钟鐘整]?", r"\1 OCLOCK"),
    (rf"(?<![\d/]){MONTH_NUMBER}(?: ?月 ?|/){DAY_NUMBER}(?: ?[日号號]|(?![\d/]))", month_and_day),
    (rf"(?<!\d){MONTH_NUMBER} ?月份?", lambda m: MONTHS[int(m[1]) - 1]),
    (rf"(\d{{4}}) ?年 ?({MONTH}(?: \d+TH)?)", r"\2 \1"),
    (r"(?<!\d)(\d\d?) ?日|(?<=MONTH )(\d\d?) ?[号號]", lambda m: f"THE {m[1] or m[2]}TH"),
    (r"(?<=TH [到至]) ?(\d\d?) ?[号號]", r"\1TH"),
    (rf"({LENGTH}) ?[以之]?[后後]", r"IN \1"),
    (rf"({LENGTH}) ?[以之]?前", r"\1 AGO"),
    (rf"(?:[过過]去|最近) ?({LENGTH})", r"LAST \1"),
    (rf"(?:上午|早上|早晨|凌晨) ?({_TIME})", r"\1 AM"),
    (rf"(?:下午|傍晚) ?({_TIME})", r"\1 PM"),
    (rf"(?:晚上|夜[里裡]|半夜) ?({_TIME})", r"\1 AT NIGHT"),
    (rf"中午 ?({_TIME})", r"\1 NOON"),
    *each_as(
        "中午 午夜 上午|早上 下午 晚上", ["NOON", "MIDNIGHT", "MORNING", "AFTERNOON", "NIGHT"]
    ),
    (r"(?:北京|台北|美[东東西]|[当當]地)[时時][间間]", "TIME ZONE"),
    ("不是|除了|不要", "NOT"),
    (
        r"(?<![\u4e00-\u9fff])(?:[的之以]?[前后後](?!往)|差|多"
        r"|初|底|[上中下]旬|第|最[后後])|\d+ ?年",
        "UNREAD",
    ),
    (r"[到至](?= ?[A-Z\d])", "TO"),
    (r"(?<=[A-Z\d] )的(?= [A-Z\d])", ""),
]

WORDING = Wording(_RULES, "CN", has_spaces=False)
