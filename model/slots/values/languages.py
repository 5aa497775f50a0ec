"""The words of numbers and lengths of time that CLDR and text2num lack, for each language.

A field lists phrases between commas. Where they have values, it is as in "half,halves=1/2; ...".
Case and accents do not count.
"""

# ruff: noqa: RUF001 (words in other scripts)

from typing import NamedTuple


class LanguageWords(NamedTuple):
    numerals: str = ""
    articles: str = ""
    """They count as 1 before a unit or a scale word."""
    weak: str = ""
    """Numerals that are often something else, as French "neuf" is "new"."""
    scales: str = ""
    """Those that mean one of them when they stand alone."""
    plural_scales: str = ""
    fractions: str = ""
    """Those that are whole by themselves, as German "anderthalb"."""
    parts: str = ""
    """The denominators of fractions."""
    ordinal_parts: str = ""
    """Denominators that are ordinals too, as "third"."""
    shifts: str = ""
    """What a word adds to the numeral after it. Hindi says "and-a-half three" for 3.5."""
    compound: str = ""
    """An expression whose groups are the words within one word."""
    ands: str = ""
    before_fraction: str = ""
    """Like `ands`, between a whole number and its fraction."""
    ofs: str = ""
    points: str = ""
    joins: str = ""
    """Between two numbers, these make one that is not read, as in "one over three"."""
    minus: str = ""
    vague: str = ""
    vague_after: str = ""
    unread_after: str = ""
    """An expression for other words that change the number before them, with no accents."""
    to: str = ""
    ors: str = ""
    froms: str = ""
    betweens: str = ""
    nots: str = ""
    no_numbers: str = ""
    """Phrases that hold a numeral and are no number."""
    units: str = ""
    unread_units: str = ""
    """Those with no fixed length, as "working days"."""
    before_unit: str = ""
    before_clock: str = ""
    """After these, "5 hours" is a time of day."""
    after_clock: str = ""
    """Before these, "5 hours" is a time of day."""
    ordinal_marks: str = ""
    """After these, a number is an ordinal or a year."""
    clock_marks: str = ""
    """After a number, these make it a part of a date or a time."""


def _counted(words: str, first: int = 0, step: int = 1) -> str:
    """For words in the order of their values, with commas between the forms of each."""
    return "".join(f"{each}={first + n * step};" for n, each in enumerate(words.split()))


_HAN = _counted("零,〇 一,壹,壱 二,两,兩,贰,貳,弐 三,叁 四,肆 五,伍 六,陆 七,柒 八,捌 九,玖")
_HAN_SCALES = "十,拾=10; 百,佰=100; 千,仟=1000; 万,萬=1e4; 亿,億=1e8; 兆=1e12"

LANGUAGES = {
    "en": LanguageWords(
        numerals="couple,a couple,a pair=2; naught=0",
        articles="a,an,another",
        weak="couple,a couple,a pair",
        scales="dozen=12; hundred=100; grand=1000; lakh,lac=1e5; crore,koti=1e7; quadrillion=1e15",
        plural_scales="dozens,doz=12; hundreds=100; thousands,thou=1000; lakhs,lacs=1e5;"
        "millions,mil,mill,mln,mio,mn,mm=1e6; crores,cr=1e7; billions,bil,bln,bn=1e9;"
        "trillions,tril,trn,tn=1e12",
        parts="half,halves=2; thirds=3; quarter,quarters,fourths=4; fifths=5; sixths=6; sevenths=7;"
        "eighths=8; ninths=9; tenths=10; twelfths=12; sixteenths=16; hundredths=100;"
        "thousandths=1000",
        ordinal_parts=_counted("third fourth fifth sixth seventh eighth ninth tenth", 3)
        + "twelfth=12; sixteenth=16; hundredth=100; thousandth=1000",
        ands="and,&,n",
        ofs="of",
        points="point,dot",
        joins="over,out of,oh,o,comma,to the power of",
        minus="minus,negative",
        vague="few,a few,several,some,many,tens,umpteen,double,triple",
        vague_after="something,odd,and a bit,and change,and something,squared,cubed,below zero,"
        "degrees below,zillion,gazillion,bajillion,score and",
        unread_after=r"\w*(?:teen|tie|illion|eleven)ths|\w+illions?",
        to="to,till,until,through,thru,up to",
        ors="or,or maybe,maybe",
        froms="from",
        betweens="between",
        nots="isn't,wasn't",
        units="y,yr,yrs=year; mo,mos=month; fortnight,fortnights=fortnight; w,wk,wks=week;"
        "night,nights,d=day; hr,hrs=hour; mins,m=minute; secs,s=second",
        unread_units="business day,business days,working day,working days,business hours",
        before_unit="more,extra,full,whole,additional,calendar",
        clock_marks="o'clock,oclock",
    ),
    "de": LanguageWords(
        articles="ein,eine,einen,einem,einer,eines,ne,nen",
        scales="dutzend=12; hundert=100",
        plural_scales="hunderte=100; tausende,tsd.=1000; mill.,mille=1e6; mia.=1e9",
        fractions="anderthalb=3/2; einhalb=1/2; einviertel=1/4; dreiviertel=3/4",
        parts="halb,halbe,halben,halbes,halber,hälfte=2; zehntel=10; hundertstel=100;"
        + _counted("drittel viertel fünftel sechstel siebtel achtel neuntel", 3),
        compound=r"(\w*?)(?:und)?(einhalb|(?:ein|drei)?viertel|drittel)"
        r"(stunden?|jahr|tausend|million(?:en)?)?",
        ands="und",
        ofs="von",
        points="komma",
        joins="durch,hoch,punkt",
        minus="minus",
        vague="paar,ein paar,einige,einigen,mehrere,mehreren,viele,wenige,wenigen,zig",
        vague_after="und ein bisschen,und ein paar,unter null,grad unter null,grad minus",
        unread_after=r"(?:elf|zwolf|\w*zehn|\w+igs|\w*hunderts|\w*tausends)tel|\w+illi(?:on|ard)\w*",
        to="bis,bis zu,auf",
        ors="oder",
        froms="von",
        betweens="zwischen",
        nots="nicht,keine,statt,anstatt,außer",
        units="jahren,jahres=year; monaten,monats=month; tagen,tages,nacht,nächte=day",
        unread_units="werktag,werktage,werktagen,arbeitstag,arbeitstage,arbeitstagen",
        before_unit="weitere,volle,ganze",
        clock_marks="uhr",
    ),
    "es": LanguageWords(
        numerals="veintiún=21; veintidos=22; veintitres=23; veintiseis=26; un par=2",
        articles="un,una",
        weak="un par",
        scales="docena=12; millar=1000; millardo=1e9",
        plural_scales="docenas=12; cientos=100; miles,millares=1000; mill.=1e6; millardos=1e9",
        parts="medio,media,medios,mitad=2; tercio,tercios,tercera parte,terceras partes=3;"
        "cuarto,cuartos,cuarta parte,cuartas partes=4; quintos,quinta parte,quintas partes=5;"
        "sextos=6; séptimos=7; octavos=8; novenos=9; décimos,décimas=10; centésimas=100",
        ordinal_parts=_counted("quinto sexto séptimo octavo noveno décimo,décima", 5),
        ands="y,con",
        ofs="de",
        points="coma,punto",
        joins="con,de cada,sobre,elevado a",
        minus="menos",
        vague="varios,varias,unos cuantos,unas cuantas,pocos,pocas,algunos,algunas,decenas",
        vague_after="y pico,y tantos,y tantas,y algo,bajo cero,grados bajo cero,al cuadrado",
        unread_after=r"(?:\w+ce|(?:dieci|veint|treint)\w*)avos?|\w+esim[oa]s|\w+illon(?:es)?|(?:dec|cent)ena\w*",
        to="a,hasta",
        ors="o,u",
        froms="de,desde",
        betweens="entre",
        nots="no,no son,no es,en vez de,en lugar de,excepto",
        no_numbers="al menos,por lo menos,más o menos,lo menos",
        units="noche,noches=day; hr,hrs,hs=hour; mins=minute; seg,segs=second",
        unread_units="día hábil,días hábiles,día laborable,días laborables,días laborales",
        before_clock="las,a la",
        after_clock="de la mañana,de la tarde,de la noche,de la madrugada",
    ),
    "fr": LanguageWords(
        articles="un,une",
        weak="neuf",
        scales="douzaine=12; mille=1000",
        plural_scales="douzaines=12; milliers=1000; mds,mrd=1e9",
        parts="demi,demie,demis,moitié=2; tiers=3; quart,quarts=4; cinquièmes=5; sixièmes=6;"
        "huitièmes=8; dixièmes=10; centièmes=100",
        ordinal_parts="cinquième=5; sixième=6; huitième=8; dixième=10; centième=100",
        ands="et",
        ofs="de,d'",
        points="virgule",
        joins="sur,point,puissance",
        minus="moins",
        vague="quelques,plusieurs,dizaine,dizaines,quinzaine,vingtaine,trentaine,quarantaine,"
        "cinquantaine,centaine,centaines",
        vague_after="et quelques,sous zéro,degrés sous zéro,au carré,moins le quart",
        unread_after=r"\w+iemes|\w+illi(?:on|ard)s?|(?:diz|cent|vingt)aines",
        to="à,jusqu'à",
        ors="ou",
        froms="de",
        betweens="entre",
        nots="pas,au lieu de,sauf",
        no_numbers="au moins,du moins,pour cent",
        units="année,années=year; journée,journées,nuit,nuits=day; mn=minute; sec=second",
        unread_units="jour ouvré,jours ouvrés,jour ouvrable,jours ouvrables",
        before_clock="à,vers,dès,il est,demain",
        after_clock="du matin,du soir,de l'après-midi",
    ),
    "it": LanguageWords(
        articles="un,una,un'",
        scales="dozzina=12",
        plural_scales="dozzine=12; mila,migliaia=1000",
        parts="mezzo,mezza,mezz',metà=2; terzi=3; quarto,quarti=4; quinti=5; decimi=10",
        ordinal_parts="terzo=3; quinto=5; decimo=10",
        ands="e",
        ofs="di,d'",
        points="virgola",
        minus="meno",
        vague="qualche,alcuni,alcune,decine,centinaia",
        to="a",
        ors="o",
        froms="da",
        betweens="tra,fra",
        nots="non,invece di",
        no_numbers="per cento",
        unread_units="giorni lavorativi",
    ),
    "pt": LanguageWords(
        articles="um,uma",
        scales="dúzia=12",
        plural_scales="dúzias=12; milhares=1000",
        parts="meio,meia,metade=2; terço,terços=3; quarto,quartos=4; quintos=5; décimos=10",
        ordinal_parts="quinto=5; décimo=10",
        ands="e",
        ofs="de",
        points="vírgula",
        minus="menos",
        vague="alguns,algumas,vários,várias,dezenas,centenas",
        vague_after="e poucos,e tal,e tantos",
        to="a,até",
        ors="ou",
        froms="de",
        betweens="entre",
        nots="não,em vez de",
        no_numbers="pelo menos,ao menos,mais ou menos,por cento",
        unread_units="dia útil,dias úteis",
        before_clock="às",
    ),
    "nl": LanguageWords(
        articles="een",
        scales="dozijn=12; honderd=100",
        fractions="anderhalf,anderhalve=3/2; enhalf,eneenhalf=1/2; driekwart=3/4",
        parts="half,halve,helft=2; kwart=4",
        ordinal_parts="derde=3; vierde=4; vijfde=5; tiende=10",
        compound=r"(\w+?)([eë]n(?:een)?half)",
        ands="en",
        ofs="van",
        points="komma",
        minus="min",
        vague="paar,een paar,enkele,honderden,duizenden",
        to="tot,à",
        ors="of",
        froms="van",
        betweens="tussen",
        nots="niet,geen,in plaats van",
        units="jaren=year; uren=hour; kwartier=quarter hour",
        before_clock="om",
    ),
    "da": LanguageWords(
        articles="en,et",
        fractions="halvanden,halvandet=3/2",
        parts="halv,halvt=2; tredjedel,tredjedele=3; kvart,fjerdedel,fjerdedele=4",
        ands="og",
        points="komma",
        minus="minus",
        vague="et par,nogle,flere",
        to="til",
        ors="eller",
        froms="fra",
        betweens="mellem",
        nots="ikke",
        units="kvarter=quarter hour",
    ),
    "ru": LanguageWords(
        numerals=_counted(
            """ноль,нуль один,одна,одну,одно,одного,одной два,две,двух,двое,двум три,трёх,трое,трём
            четыре,четырёх,четверо пять,пяти шесть,шести семь,семи восемь,восьми девять,девяти
            десять,десяти одиннадцать,одиннадцати двенадцать,двенадцати тринадцать,тринадцати
            четырнадцать,четырнадцати пятнадцать,пятнадцати шестнадцать,шестнадцати
            семнадцать,семнадцати восемнадцать,восемнадцати девятнадцать,девятнадцати"""
        )
        + _counted(
            """двадцать,двадцати тридцать,тридцати сорок,сорока пятьдесят,пятидесяти
            шестьдесят,шестидесяти семьдесят,семидесяти восемьдесят,восьмидесяти
            девяносто,девяноста""",
            20,
            10,
        )
        + _counted(
            """сто,ста двести,двухсот триста,трёхсот четыреста,четырёхсот пятьсот,пятисот
            шестьсот,шестисот семьсот,семисот восемьсот,восьмисот девятьсот,девятисот""",
            100,
            100,
        )
        + "пара,пару=2",
        weak="пара,пару,семи",
        scales="дюжина,дюжину=12; сотня,сотню=100; тысячу,тысячей,тыща,тыщу=1000",
        plural_scales="дюжины=12; сотни,сотен=100; к,т.,тысячам,тысячами,тысячах,тыщ,тыщи=1000;"
        "миллионам,миллионами,млн.,лям,ляма,лямов=1e6; млрд.=1e9",
        fractions="полтора,полторы,полутора=3/2",
        parts="пол,половина,половину,половиной=2; треть,трети,третью=3; четверть,четверти,"
        "четвертью,четвёртых=4; пятых=5; шестых=6; восьмых=8; десятых=10; сотых=100; тысячных=1000",
        ordinal_parts="вторая=2; третья=3; четвёртая=4; пятая=5; десятая=10; сотая=100",
        compound=r"(пол)(часа|минуты|года|дня|суток|месяца|миллиона|миллиарда|тысячи|сотни)",
        ands="и",
        before_fraction="с,целых,целая,целых и",
        points="точка,запятая",
        minus="минус",
        vague="несколько,нескольких,много,десятки,десятков,десятка",
        vague_after="с лишним,с чем-то,с небольшим,с копейками,ниже нуля,градусов мороза",
        unread_after=r"(?:перв|втор|трет|четверт|пят|шест|седьм|восьм|девят|десят|сот|\w+дцат"
        r"|сороков|\w+десят|девяност)(?:[ыои]и|ая|ое|ье|ого|ьего|ом|ьем|ому|ую|ых)|десятк\w+",
        to="до",
        ors="или",
        froms="от,с",
        betweens="между",
        nots="не,вместо,кроме",
        units="неделю=week; сутки,суток,ночь,ночи,ночей=day; минуту=minute; секунду,сек=second",
        unread_units="рабочий день,рабочих дня,рабочих дней",
        before_clock="в,к",
        after_clock="утра,дня,вечера,ночи",
    ),
    "hi": LanguageWords(
        numerals=_counted(
            """शून्य एक दो तीन चार पांच छह,छः,छे,छ सात आठ नौ दस ग्यारह बारह तेरह चौदह पंद्रह,पन्द्रह
            सोलह सत्रह अठारह उन्नीस बीस इक्कीस बाईस,बाइस तेईस,तेइस चौबीस पच्चीस छब्बीस सत्ताईस,सत्ताइस
            अट्ठाईस,अट्ठाइस उनतीस,उन्तीस तीस इकतीस,इकत्तीस बत्तीस तैंतीस चौंतीस पैंतीस छत्तीस सैंतीस अड़तीस
            उनतालीस चालीस इकतालीस बयालीस तैंतालीस चौवालीस,चवालीस पैंतालीस छियालीस सैंतालीस अड़तालीस
            उनचास पचास इक्यावन बावन तिरपन,तिरेपन चौवन पचपन छप्पन सत्तावन अट्ठावन उनसठ साठ इकसठ बासठ
            तिरसठ,तिरेसठ चौंसठ पैंसठ छियासठ सड़सठ अड़सठ उनहत्तर सत्तर इकहत्तर बहत्तर तिहत्तर चौहत्तर
            पचहत्तर छिहत्तर सतहत्तर अठहत्तर उन्यासी,उनासी अस्सी इक्यासी बयासी तिरासी चौरासी पचासी छियासी
            सत्तासी अट्ठासी नवासी नब्बे इक्यानवे,इक्यानबे बानवे,बानबे तिरानवे,तिरानबे चौरानवे,चौरानबे
            पचानवे,पंचानबे छियानवे,छियानबे सत्तानवे,सत्तानबे अट्ठानवे,अट्ठानबे निन्यानवे,निन्यानबे"""
        ),
        weak="एक,दो",
        scales="दर्जन=12; सौ=100; मिलियन=1e6; बिलियन=1e9",
        fractions="डेढ़=3/2; ढाई,अढ़ाई=5/2; पौन,पौना=3/4",
        parts="आधा,आधे,आधी=2; तिहाई=3; चौथाई=4",
        shifts="सवा=1/4; साढ़े=1/2; पौने=-1/4",
        ands="और",
        points="दशमलव",
        minus="माइनस,ऋण",
        vague="कुछ,कई,सैकड़ों,हज़ारों,लाखों,करोड़ों",
        to="से",
        ors="या",
        units="साल,बरस=year; महीना,महीने,महीनों=month; हफ़्ता,हफ़्ते,हफ़्तों=week; दिनों,रात=day;"
        "घंटों,घण्टा,घण्टे,घन्टे=hour; मिनटों=minute; सेकेंड,सेकण्ड=second",
        clock_marks="बजे,बजकर,बज कर",
    ),
    "zh": LanguageWords(
        numerals=_HAN + "廿=20; 卅=30; 俩=2",
        weak="一",
        scales=_HAN_SCALES,
        plural_scales="打=12; w=1e4",
        fractions="一半=1/2",
        parts="半=2",
        ands="零,又",
        before_fraction="个,個",
        points="点,點",
        minus="负,負,零下",
        vague="几,幾,数,數,好几,好幾,上",
        vague_after="多,几,幾,余,餘,来,來,成,折,一刻,三刻",
        to="到,至",
        ors="或,或者,还是,還是",
        froms="从,從",
        nots="不是,不要,差",
        no_numbers="一起,一下,一些,一定,一样,一樣,一直,一般,一共,一切,万一,萬一,统一,唯一,百度,"
        "四川,三星,十分感谢,千万别,千万不,零钱,零食,千克,千米,千瓦,千卡,"
        + ",".join(week + day for week in ("周", "週", "星期", "礼拜") for day in "一二三四五六"),
        units="星期,礼拜,禮拜=week; 日,晚=day; 钟头,鐘頭=hour; 分=minute; 秒鐘=second;"
        "刻钟,刻鐘=quarter hour",
        unread_units="工作日",
        before_unit="个,個",
        ordinal_marks="第,民国,民國",
        clock_marks="点过,點過,点,點,时,時,月,号,號",
    ),
    "ja": LanguageWords(
        numerals=_HAN,
        weak="一",
        scales=_HAN_SCALES,
        plural_scales="ダース=12",
        parts="半,半分=2",
        points="点",
        minus="マイナス,零下,氷点下",
        vague="数,何,小",
        vague_after="数,余り,あまり,強,弱,割,ちょっと,ではな,じゃな",
        to="から,乃至",
        ors="か,または",
        no_numbers="一緒,一番,一体,一応,一旦,一般,一覧,一部,一昨,万一,万が一,唯一,統一,千葉,九州,"
        "四国,六本木,八王子,三重,百貨,八百屋",
        units="年間=year; ヶ月,ケ月,カ月,ヵ月,箇月,ヶ月間,か月間,カ月間=month; 週=week; "
        "日間,泊=day; 分間=minute; 秒間=second",
        unread_units="営業日",
        ordinal_marks="第,令和,平成,昭和",
        clock_marks="時,月",
    ),
    "ko": LanguageWords(
        plural_scales="십=10; 백=100",
        parts="반=2",
        minus="마이너스,영하",
        vague="몇,수",
        vague_after="여",
        to="에서",
        no_numbers="조각,만큼",
        units="달=month; 주일=week",
        clock_marks="시,월",
    ),
}
