"""The signs, codes and names of currencies and of their coins, and the ISO 4217 code of each."""

# ruff: noqa: RUF001 (words in other scripts)

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from hotroute.model.schema.locales import Locale
from hotroute.model.slots.values import cldr
from hotroute.model.slots.values.vocabulary import PhraseTable, key_of, pairs
from hotroute.model.text.small_words import word_set


class Currency(NamedTuple):
    codes: tuple[str, ...]
    """Those that it may mean. The region chooses among them."""
    default: str | None
    """What it means in any other region."""
    may_lead: bool = False
    """Whether it may stand before the number."""
    needs_capitals: bool = False
    """In "try 5", the word is no code. In "give us $5", it is no country."""
    size: Fraction = Fraction(1)
    """A cent is 1/100."""


# Currencies that share a name. The first is meant elsewhere, unless it is "?". CLDR has only full
# names, so a language's word for "dollar" is what its names of the first two have in common.
_WORD_FAMILIES = {
    "dollar": "USD CAD AUD NZD HKD SGD TWD JMD TTD BBD BSD BZD BMD BND FJD GYD KYD LRD NAD SBD XCD",
    "peso": "? MXN ARS CLP COP CUP DOP UYU PHP",
    "pound": "GBP EGP LBP SDG SSP SYP GIP",
    "rupee": "? INR PKR LKR NPR MUR SCR",
    "franc": "? CHF DJF XAF XOF XPF CDF RWF",
    "krone": "? NOK DKK SEK ISK CZK",
    "ruble": "RUB BYN",
    "dirham": "? AED MAD",
    "dinar": "? KWD JOD BHD DZD IQD LYD RSD TND",
    "riyal": "? SAR QAR OMR YER IRR",
    "shilling": "? KES TZS UGX SOS",
}
_FAMILIES = _WORD_FAMILIES | {
    "$": f"{_WORD_FAMILIES['dollar']} MXN ARS CLP COP CUP DOP UYU",
    "¥": "JPY CNY",
    "元": "CNY TWD HKD MOP SGD",
    "cent": f"? EUR ZAR {_WORD_FAMILIES['dollar']}",
    "centavo": f"? EUR BRL USD{_WORD_FAMILIES['peso'][1:]}",
    "centime": "? EUR CHF MAD",
    "penny": "GBP USD CAD",
}
# Signs and everyday names that CLDR lacks, or gives only in the currency's own region.
_SIGNS = (
    "$=$; ¥=¥; ₽=RUB; ₺=TRY; ₦=NGN; ฿=THB; ₴=UAH; ₸=KZT; ₨,rs.=rupee; kr.=krone; rmb=CNY; rp=IDR"
)
_COUNTRY_SIGNS = "US$,$US,U$S,U.S.$=USD; AU$=AUD; C$,CAN$=CAD; S$,SG$=SGD; RM=MYR"
_NAMES = {
    "en": "buck,bucks=dollar; quid,sterling,pound sterling,pounds sterling,uk pound,uk pounds=GBP;"
    "u.s. dollar,u.s. dollars,american dollar,american dollars=USD; yen=JPY; yuan,renminbi=CNY;"
    "aussie dollar,aussie dollars=AUD; rouble,roubles=ruble; zloty,zlotys,zł=PLN; reais=BRL;"
    "rand,rands=ZAR; baht=THB; naira=NGN; shekel,shekels=ILS; korean won=KRW; krona,kronor=krone;"
    "lira=TRY; ringgit=MYR; rupiah=IDR; forint,forints=HUF; hryvnia,hryvnias=UAH;"
    "円=JPY; 元=元; 원=KRW",
    "de": "franken=CHF; dollars=dollar; kronen=krone; fr.=franc",
    "es": "dólar americano,dólares americanos=USD; yenes=JPY; yuanes=CNY; soles=PEN; reales=BRL",
    "fr": "balles=EUR; dollar américain,dollars américains=USD; yens=JPY; yuans=CNY",
    "pt": "real=BRL",
    "ru": "руб.,р.,рублях=ruble; долл.,бакс,бакса,баксов=dollar; иен,иены,иена=JPY; тенге=KZT;"
    "юань,юаня,юаней=CNY; гривен,гривны,гривна,грн=UAH",
    "hi": "रुपये,रुपए,रूपये,रूपए,रुपया,रुपयों,रु.=rupee; येन=JPY",
    "zh": "元,块,塊,块钱,塊錢,圆,圓=元; 美金=USD; 港币,港幣=HKD; 加元=CAD;"
    "澳元=AUD; 台币,台幣=TWD; 日币,日幣=JPY",
    "ja": "人民元=CNY; 豪ドル=AUD; 台湾ドル=TWD; ルピー=rupee; ウォン=KRW; バーツ=THB",
    "ko": "엔=JPY; 위안=CNY",
}
_COINS = {
    "en": "cent,cents,¢,c=cent; pence,p=GBP; penny,pennies=penny; paisa,paise=rupee;"
    "euro cent,euro cents,eurocent,eurocents=EUR; kopek,kopeks,kopecks=ruble; centavos=centavo;"
    "us cent,us cents=USD; canadian cent,canadian cents=CAD; fen=CNY; sen=MYR",
    "de": "ct=cent; rappen=CHF",
    "es": "centavo=centavo; céntimo,céntimos,céntimos de euro=centime; centavos de dólar=dollar;"
    "peniques=GBP",
    "fr": "centime,centimes,cts=centime; centimes d'euro=EUR",
    "it": "centesimo,centesimi=centime",
    "pt": "centavo=centavo; cêntimo,cêntimos=EUR",
    "da": "øre=krone",
    "ru": "копейка,копейку,копейки,копеек,коп.=ruble; цент,цента,центов=cent",
    "hi": "पैसा,पैसे=rupee; सेंट=cent",
    "zh": "美分=USD; 分钱,分錢=元",
    "ja": "銭=JPY; セント=cent; ペンス=GBP",
}
_TENTHS = {"en": "jiao=CNY; dime,dimes=dollar", "zh": "毛,角,毛钱,毛錢=元"}
_IN_ANY_CASE = word_set(
    """AED ARS AUD BDT BGN BRL CAD CHF CLP CNY CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK JPY
    KES KRW KWD LKR MXN MYR NGN NOK NPR NZD PKR PLN QAR SAR SEK SGD THB TWD UAH USD VND ZAR"""
)
_WORDS_IN_CAPITALS = word_set("ALL AMD BOB CUP CVE GEL MOP SOS TOP")
_LEADING_NAMES = word_set("人民币 人民幣 新台幣 港币 港幣 रु. euro euros fr. rupees")


def _named(name: str, **fields: object) -> Currency:
    """`name` is a code, or one of the families."""
    first, *others = _FAMILIES.get(name, name).split()
    codes = tuple(others) if first == "?" else (first, *others)
    return Currency(codes, None if first == "?" else first)._replace(**fields)  # type: ignore[arg-type]


def _short_names(language: str, family: str) -> set[str]:
    first, second = (
        [key_of(name) for name in cldr.currency_names(language, code)]
        for code in _named(family).codes[:2]
    )
    shared = {
        " ".join(w for w in one if w in other and w != "-") for one in first for other in second
    }
    return {name for name in shared if len(name) > 2 and name not in ("des", "del")}


def _entries(language: str) -> Iterator[tuple[str, Currency]]:
    """English names count in every language. Later entries win."""
    codes = sorted(cldr.currency_codes())
    for each in dict.fromkeys(("en", language)):
        for code in codes:
            for name in cldr.currency_names(each, code):
                yield " ".join(reversed(name.split())), _named(code)  # "20 pounds Egyptian"
                yield name, _named(code)
            for sign in cldr.currency_symbols(each, code):
                has_letters = any(c.isupper() for c in sign)
                if not (sign.isalpha() and sign.isascii() and len(sign) == 1):
                    yield sign, _named(code, may_lead=True, needs_capitals=has_letters)
        for family in _WORD_FAMILIES:
            yield from ((name, _named(family)) for name in _short_names(each, family))
        for names, size in ((_NAMES, 1), (_COINS, Fraction(1, 100)), (_TENTHS, Fraction(1, 10))):
            for name, meant in pairs(names.get(each, "")):
                yield name, _named(meant, size=Fraction(size))
    for code in codes:
        may_lead, needs_capitals = code not in _WORDS_IN_CAPITALS, code not in _IN_ANY_CASE
        yield code, _named(code, may_lead=may_lead, needs_capitals=needs_capitals)
    for sign, meant in pairs(_SIGNS):
        yield sign, _named(meant, may_lead=True)
    for sign, meant in pairs(_COUNTRY_SIGNS):
        yield sign, _named(meant, may_lead=True, needs_capitals=True)


@lru_cache(maxsize=64)
def currencies(language: str) -> PhraseTable[Currency]:
    return PhraseTable(
        (name, currency._replace(may_lead=True) if name in _LEADING_NAMES else currency)
        for name, currency in _entries(language)
    )


@lru_cache(maxsize=1)
def nationalities() -> PhraseTable[Currency]:
    """As in "20 dollars Canadian"."""
    names = "US,U.S.,American=USD; Canadian=CAD; Australian=AUD; NZ=NZD; HK=HKD; Mexican=MXN"
    names += "; Singaporean=SGD; Hong Kong=HKD; New Zealand=NZD; kanadisch=CAD"
    return PhraseTable(
        (name, _named(code, may_lead=True, needs_capitals=len(name) < 5))
        for name, code in pairs(names)
    )


def code_of(names: Sequence[Currency], locale: Locale) -> str | None:
    """In "$20 CAD", the code decides. None if the name is shared, and the region does not tell.

    Raises if the names disagree, as in "£20 USD".
    """
    codes = set.intersection(*(set(name.codes) for name in names))
    if not codes:
        raise ValueError("The currencies differ.")
    if len(codes) == 1:
        return codes.pop()
    local = cldr.currencies_by_region().get(cldr.region_of(locale) or "")
    if local in codes:
        return local
    return next((name.default for name in names if name.default in codes), None)
