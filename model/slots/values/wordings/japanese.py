"""Japanese dates and times."""

from hotroute.model.slots.values.wordings.rules import (
    DAY_NUMBER,
    LENGTH,
    MONTH,
    MONTH_NUMBER,
    MONTHS,
    UNIT,
    WEEKDAY,
    WEEKDAYS,
    Rule,
    Wording,
    clock,
    each_as,
    han_digits,
    month_and_day,
)

_NUMERALS = "[\u3007零一二三四五六七八九十百千]{1,8}"
_TIME = r"\d\d?(?::\d\d| OCLOCK)"

_RULES: list[Rule] = [
    ("一時(?:的|停止|中断|保存)|明日香|一日中|今日この頃|(?<![時一二三四五])十分[なにだ]", "SO"),
    (
        "一昨々日|一昨昨日|明々後日|明明後日|しあさって|再来[週月年]|先々[週月]|一昨年",
        "UNREAD THAT DAY UNREAD",
    ),
    ("一昨日|おととい", "DAY BEFORE YESTERDAY"),
    (rf"{_NUMERALS}(?=[年月日時分秒週]|[ヶかカケ]月)|(?<=第){_NUMERALS}", han_digits),
    (r"令和 ?(\d\d?) ?年", lambda m: f"{2018 + int(m[1])}年"),
    (r"平成 ?(\d\d?) ?年", lambda m: f"{1988 + int(m[1])}年"),
    (r"昭和 ?(\d\d?) ?年", lambda m: f"{1925 + int(m[1])}年"),
    *(
        (f"{sign}曜日?|\\({sign}\\)", day)
        for sign, day in zip("月火水木金土日", WEEKDAYS, strict=True)
    ),
    ("クリスマス・?イ[ブヴ]", "CHRISTMAS EVE"),
    ("クリスマス", "CHRISTMAS"),
    ("大晦日", "NEW YEARS EVE"),
    ("元日|元旦", "NEW YEARS DAY"),
    ("明後日|あさって", "DAY AFTER TOMORROW"),
    ("今日|本日|きょう", "TODAY"),
    ("明日|あした", "TOMORROW"),
    ("昨日|きのう", "YESTERDAY"),
    ("今朝", "THIS MORNING"),
    ("今夜|今晩", "TONIGHT"),
    ("昨夜|昨晩", "LAST NIGHT"),
    ("明朝", "TOMORROW MORNING"),
    ("毎日|平日", "DAILY"),
    ("毎朝", "EVERY MORNING"),
    ("毎晩", "EVERY NIGHT"),
    ("翌日|次の日|前日", "THAT DAY"),
    (r"(?:毎週|隔週|毎月|毎年)の?", "EVERY"),
    ("今月末", "END OF THIS MONTH"),
    ("来月末", "END OF NEXT MONTH"),
    ("先月末", "END OF LAST MONTH"),
    *each_as(
        "今週末 来週末 先週末 週末 今週 来週 先週 今月 来月 先月 今年 来年 去年|昨年",
        ["THIS WEEKEND", "NEXT WEEKEND", "LAST WEEKEND", "WEEKEND"]
        + [
            f"{step} {unit}"
            for unit in ("WEEK", "MONTH", "YEAR")
            for step in ("THIS", "NEXT", "LAST")
        ],
    ),
    ("ひと月", "1 MONTH"),
    (r"(\d+) ?時間半", r"\1 HOUR AND A HALF"),
    (r"(\d+) ?時間", r"\1 HOUR"),
    (r"(\d+) ?週間?", r"\1 WEEK"),
    (r"(\d+) ?[ヶかカケ]月間?", r"\1 MONTH"),
    (r"(\d\d?) ?時 ?(\d\d?) ?分 ?前", r"\2 MINUTES TO \1"),
    (r"(\d\d?) ?時 ?(\d\d?) ?分?", clock),
    (r"(\d\d?) ?時半", r"\1:30"),
    (r"(\d\d?) ?時", r"\1 OCLOCK"),
    (rf"(?<![\d/]){MONTH_NUMBER}(?: ?月の? ?|/){DAY_NUMBER}(?: ?日|(?![\d/]))", month_and_day),
    (rf"(?<!\d){MONTH_NUMBER} ?月", lambda m: MONTHS[int(m[1]) - 1]),
    (rf"(\d{{4}}) ?年の? ?({MONTH}(?: \d+TH)?)", r"\2 \1"),
    (r"(\d+) ?日(?:間|(?=[後前で]))", r"\1 DAY"),
    (r"(過去|この|ここ|今後|次の|これから) ?(\d+) ?日", r"\1 \2 DAY"),
    (r"(\d{1,3}) ?年間?", r"\1 YEAR"),
    (r"(\d+) ?分間?", r"\1 MINUTE"),
    (r"(\d+) ?秒間?", r"\1 SECOND"),
    (rf"(?<!\d)(\d\d?) ?日の? ?({WEEKDAY})", r"\2 THE \1TH"),
    (r"(?:(?<=MONTH の)|(?<=MONTH )|(?<=から))(?: )?(\d\d?) ?日", r"THE \1TH"),
    (r"(?<!\d)([2-9]|[1-3]\d) ?日(?=に(?! ?\d)|の|は|まで|から|$)", r"THE \1TH"),
    (r"(?<!\d)(\d\d?) ?日(?!目|分|に ?\d|あたり|おき)", r"\1TH X"),
    (r"(\d{4}) ?年", r"IN \1"),
    (rf"({UNIT}) ?と(?= ?\d+ {UNIT})", r"\1 AND"),
    (rf"(?:今|TODAY) ?から ?({LENGTH}) ?後", r"IN \1"),
    (rf"(?:から|の) ?({LENGTH}) ?[後前]", r"UNREAD"),
    (rf"({LENGTH}) ?後", r"IN \1"),
    (rf"({LENGTH}) ?前", r"\1 AGO"),
    (rf"(IN {LENGTH}|{LENGTH} AGO) ?の ?({WEEKDAY})", r"\2 \1"),
    (rf"(?:[翌前次]の?週|回|\d WEEK ?|とその次)の? ?(?={WEEKDAY})", "UNREAD"),
    (rf"(?:過去|この|ここ) ?({LENGTH})", r"LAST \1"),
    (rf"(?:今後|次の|これから) ?({LENGTH})", r"NEXT \1"),
    (rf"(?:午前|朝|早朝)の? ?({_TIME})", r"\1 AM"),
    (rf"(?:午後|夕方)の? ?({_TIME})", r"\1 PM"),
    (rf"(?:深夜|夜中|夜|晩)の? ?({_TIME})", r"\1 AT NIGHT"),
    (rf"お?昼の? ?({_TIME})", r"\1 NOON"),
    *each_as(
        "正午 真夜中 午前中?|朝 午後 夕方 夜|晩",
        ["NOON", "MIDNIGHT", "MORNING", "AFTERNOON", "EVENING", "NIGHT"],
    ),
    (rf"({MONTH}|(?:THIS|NEXT|LAST) MONTH) ?の? ?第 ?(\d) ?({WEEKDAY})", r"\2TH \3 OF \1"),
    (rf"(?:次|今度)の ?(?={WEEKDAY})", "COMING"),
    (rf"この ?(?={WEEKDAY}|WEEKEND)", "THIS"),
    (
        r"(?<![\u4e00-\u9fff])(?:の?(?:前|後|次|翌)|以外|じゃな|ではな|過ぎ|すぎ"
        r"|[上中下]旬|初め|半ば|末|最[初後終]|第 ?\d?|旧暦)",
        "UNREAD",
    ),
    (r"(?:日本|現地|東部|太平洋)時間", "TIME ZONE"),
    (r"から(?= ?[A-Z\d])", "TO"),
    (r"(?<=[A-Z\d] )[のは](?= [A-Z\d])", ""),
    ("起こ|アラーム|目覚まし", "WAKE"),
]

WORDING = Wording(_RULES, "JP", has_spaces=False)
