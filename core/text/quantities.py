"""Finds the numbers and dates in a text, each under a key that its other spellings share ("two" and "2")."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple


class Mention(NamedTuple):
    """A place where a text states a fact."""

    start: int
    end: int
    kind: str
    key: str
    firm: bool = True
    """False for words such as "one" and "both", which come and go in rewording. They count only when exchanged."""


def _numbered(listed: str, start: int = 0, step: int = 1) -> dict[str, int]:
    return {word: start + step * place for place, word in enumerate(listed.split())}


def _keyed(listed: str) -> dict[str, str]:
    """Maps each spelling in a comma-separated group to the group's first."""
    return {word: group.split()[0] for group in listed.split(",") for word in group.split()}


_CARDINALS = _numbered(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen"""
) | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = _numbered(
    """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth
    sixteenth seventeenth eighteenth nineteenth twentieth""",
    1,
) | {"thirtieth": 30}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "bn": 10**9}
_LOOSE = {"one": "1", "first": "1", "second": "2", "once": "1", "single": "1", "both": "2", "couple": "2", "pair": "2"}
_LOOSE |= {"double": "2", "decade": "10", "fortnight": "2", "noon": "12", "midday": "12", "midnight": "12"}
_PHRASES = {"half an hour": "30", "a half hour": "30", "half": "0.5", "twice": "2", "1/2": "0.5"}
_VAGUE = ("dozens", "hundreds", "thousands", "millions", "billions")

_DAYS = _keyed(
    """monday mon, tuesday tue tues, wednesday wed weds, thursday thu thur thurs, friday fri, saturday sat, sunday sun,
    january jan, february feb, march mar, april apr, may, june jun, july jul, august aug, september sep sept,
    october oct, november nov, december dec, tomorrow tmrw tmr, yesterday, tonight tonite, today"""
)
_ALSO_WORDS = {"may", "march", "mar", "august", "sat", "sun", "wed", "mon", "jan"}
_TIMES_OF_DAY = _keyed("am morning, pm afternoon evening")
_UNITS = _keyed(
    """$ dollar buck usd, £ pound quid gbp lb, € euro eur, % percent, second sec, minute min, hour hr h, day, week wk,
    month, year yr, kilometre kilometer km, mile, metre meter, centimetre centimeter cm, millimetre millimeter mm,
    foot feet ft, inch inche, gram g, kilogram kilo kg, milligram mg, litre liter, millilitre milliliter ml, mb, gb"""
)

_SMALL = "|".join(sorted([*_CARDINALS, *_ORDINALS], key=len, reverse=True))
_TENS = "|".join(word for word, value in _CARDINALS.items() if value >= 20)
_UNDER_100 = rf"(?:(?:{_TENS})[ -](?!second\b)(?:{_SMALL})|{_SMALL})\b"
_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_NUMBER = re.compile(
    rf"""(?<![^\W_])(?:
        (?P<phrase>{"|".join(map(re.escape, [*_PHRASES, *_VAGUE]))})\b
      | (?P<hour>[01]?\d|2[0-3])(?::|\.(?=\d\d\ ?[ap]\.?m\b))(?P<minute>[0-5]\d)(?!\d)
      | (?P<digits>\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d+(?:\.\d+)?)
        (?:(?P<short>k|bn|m)\b|(?P<scales>(?:[ -]{_SCALE}){{1,2}})|(?:st|nd|rd|th|s)\b)?
      | (?P<spelt>(?:(?:{_UNDER_100}[ -])?{_SCALE}(?:\ (?:and\ )?(?={_UNDER_100})|\ (?={_SCALE}))?){{1,6}}
          (?:{_UNDER_100})?|{_UNDER_100})
      | (?P<loose>{"|".join(_LOOSE)})\b
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_UNIT = re.compile(r"[ -]?(?:(?P<half>[ap])\.?m\b|(?P<unit>%|per cent\b|[a-z]+\b))", re.IGNORECASE)
_DAY = re.compile(
    rf"\b(?:(?P<day>{'|'.join(_DAYS)})(?:(?<=day)s)?|(?P<time>morning|afternoon|evening))\b", re.IGNORECASE
)
_RELATIVE = re.compile(r"\b(next|last|this|previous|following|coming|past) (week|weekend|month|year)\b", re.IGNORECASE)
_RELATIVES = _keyed("next following coming, last previous past, this")


def find_quantities(text: str) -> list[Mention]:
    return sorted([*_numbers(text), *_dates(text)])


def _numbers(text: str) -> Iterator[Mention]:
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        said, currency = match[0].lower(), _UNITS.get(text[start - 1 : start])
        dated = match["hour"] or (re.fullmatch(r"(?:1[5-9]|20)\d\ds?", said) and not currency)
        yield Mention(start, end, "date" if dated else "number", _value(match, bool(currency)), said not in _LOOSE)
        if currency:
            yield Mention(start - 1, start, "unit", currency, firm=False)
        elif after := _UNIT.match(text, end):
            unit = (after["unit"] or "").lower().replace(" ", "")
            if after["half"]:
                yield Mention(after.start("half"), after.end(), "time of day", f"{after['half'].lower()}m", firm=False)
            elif key := _UNITS.get(unit) or _UNITS.get(unit.removesuffix("s")):
                yield Mention(*after.span("unit"), "unit", key, firm=False)


def _value(match: re.Match[str], is_money: bool) -> str:
    said = match[0].lower()
    if match["phrase"] or match["loose"]:
        return (_PHRASES | _LOOSE).get(said, said)
    if match["hour"]:
        return f"{int(match['hour']) % 12 or 12}:{match['minute']}".removesuffix(":00")
    if match["digits"]:
        value, short = Decimal(match["digits"].replace(",", "")), (match["short"] or "").lower()
        if short != "m" or is_money:  # otherwise it means metres
            value *= _SHORT_SCALES.get(short, 1)
        for scale in re.findall(r"\w+", match["scales"] or ""):
            value *= _SCALES[scale.lower()]
        # Plain digits are kept as typed, since a telephone number may begin with 0.
        return said if said.isdigit() and len(said) > 2 else f"{value.normalize():f}"
    total = part = 0
    for word in re.findall(r"\w+", said):
        if _SCALES.get(word, 0) > 100:
            total, part = total + (part or 1) * _SCALES[word], 0
        elif word in _SCALES:
            part = (part or 1) * _SCALES[word]
        else:
            part += (_CARDINALS | _ORDINALS).get(word, 0)
    return str(total + part)


def _dates(text: str) -> Iterator[Mention]:
    for match in _DAY.finditer(text):
        if match["time"]:
            yield Mention(*match.span(), "time of day", _TIMES_OF_DAY[match["time"].lower()], firm=False)
            continue
        day = match["day"].lower()
        if day in _ALSO_WORDS and not _is_date(match):
            continue
        yield Mention(*match.span(), "date", _DAYS[day], firm=day != "today")
    for match in _RELATIVE.finditer(text):
        which = _RELATIVES[match[1].lower()]
        yield Mention(*match.span(), "date", f"{which} {match[2].lower()}", firm=which != "this")


def _is_date(match: re.Match[str]) -> bool:
    """Whether a word such as "may" or "sat" is a date: it is beside a number, or has a capital in mid-sentence."""
    before, after = match.string[max(0, match.start() - 8) : match.start()], match.string[match.end() :][:2]
    if match[0].islower():
        return bool(re.fullmatch(r" \d", after)) and match[0] not in ("sat", "wed")
    return bool(re.search(r"(?<![Tt]he)(?<=[\w,]) $", before) or re.fullmatch(r" \d", after))
