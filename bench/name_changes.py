"""Writes a listed name as a payment might have it. Each change gives None for a name that it does not apply to."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random


@dataclass
class Entry:
    name: str
    is_person: bool
    aliases: list[str]


ACCENTS = dict(zip("aeiouncsz", ["áäâã", "éèê", "íï", "óöô", "úü", "ñ", "çč", "šş", "ž"], strict=True))
LATIN = "shch zh kh ts ch sh yu ya yo iy a b v g d e z i y k l m n o p r s t u f x".split()
CYRILLIC = "щ ж х ц ч ш ю я ё ий а б в г д е з и й к л м н о п р с т у ф кс".split()
GERMAN = {"shch": "schtsch", "zh": "sch", "kh": "ch", "ch": "tsch", "sh": "sch", "v": "w", "y": "j", "z": "s"}
FRENCH = {"zh": "j", "ch": "tch", "sh": "ch", "u": "ou", "y": "i", "ks": "x"}
ARABIC = {"muhammad": "mohamed", "ahmad": "ahmed", "al-": "el ", "q": "k", "u": "ou", "i": "ee", "dh": "z", "ay": "ei"}
FORMS = {
    "limited liability company": "LLC",
    "public joint stock company": "PJSC",
    "open joint stock company": "OJSC",
    "closed joint stock company": "CJSC",
    "joint stock company": "JSC",
    "limited": "Ltd.",
    "ltd": "Limited",
    "llc": "L.L.C.",
    "ooo": "LLC",
    "ao": "JSC",
    "company": "Co.",
    "corporation": "Corp",
    "inc": "Incorporated",
    "s.a. de c.v": "SA de CV",
    "s.a": "Sociedad Anonima",
    "gmbh": "G.m.b.H.",
}


def as_spoken(name: str) -> str:
    family, _, given = name.partition(", ")
    return f"{given} {family}".strip().title()


def usual(entry: Entry) -> str:
    return as_spoken(entry.name) if entry.is_person else entry.name.title()


def replaced(text: str, table: dict[str, str]) -> str:
    return re.sub("|".join(map(re.escape, table)), lambda found: table[found[0]], text.lower()).title()


def is_russian(entry: Entry) -> bool:
    return entry.is_person and entry.name.endswith(("vich", "vna"))


def as_listed(entry: Entry, random: Random) -> str | None:
    return entry.name


def alias(entry: Entry, random: Random) -> str | None:
    return as_spoken(random.choice(entry.aliases)) if entry.aliases and entry.is_person else None


def word_order(entry: Entry, random: Random) -> str | None:
    return usual(entry) if entry.is_person else None


def no_middle_name(entry: Entry, random: Random) -> str | None:
    family, _, given = entry.name.partition(", ")
    return as_spoken(f"{family}, {given.split()[0]}") if entry.is_person and " " in given else None


def accents(entry: Entry, random: Random) -> str | None:
    return "".join(
        random.choice(ACCENTS[own]) if own in ACCENTS and random.random() < 0.2 else own for own in usual(entry)
    )


def cyrillic(entry: Entry, random: Random) -> str | None:
    return replaced(usual(entry), dict(zip(LATIN, CYRILLIC, strict=True))) if is_russian(entry) else None


def romanisation(entry: Entry, random: Random) -> str | None:
    if is_russian(entry):
        return replaced(usual(entry), random.choice([GERMAN, FRENCH]))
    if entry.is_person and re.search(r"\b(AL-|Abd|Muhammad|Ahmad)", entry.name):
        return replaced(usual(entry), dict(random.sample(sorted(ARABIC.items()), 4)))
    return None


def legal_form(entry: Entry, random: Random) -> str | None:
    for form, other in FORMS.items():
        rest, found = re.subn(rf"\b{re.escape(form)}\b\.?", "", entry.name.lower(), count=1)
        if found and not entry.is_person:
            return f"{rest.strip(' ,').title()} {random.choice([other, ''])}".strip()
    return None


def mistyped(name: str, random: Random) -> str | None:
    words = list(re.finditer(r"[^\W\d]{5,}", name))
    if not words:
        return None
    word = random.choice(words)
    at, letter = random.randrange(word.start(), word.end() - 1), random.choice("abcdefghijklmnopqrstuvwxyz")
    two = name[at : at + 2]
    return name[:at] + random.choice([two[1], letter + two[1], letter + two, two[::-1]]) + name[at + 2 :]


def misspelling(entry: Entry, random: Random) -> str | None:
    return mistyped(usual(entry), random)


def two_changes(entry: Entry, random: Random) -> str | None:
    changed = random.choice([no_middle_name, romanisation, legal_form])(entry, random)
    return changed and mistyped(changed, random)


CHANGES: list[Callable[[Entry, Random], str | None]] = [
    as_listed,
    alias,
    word_order,
    no_middle_name,
    accents,
    cyrillic,
    romanisation,
    legal_form,
    misspelling,
    two_changes,
]
