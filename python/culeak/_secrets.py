"""Tells the names and keys that may be secrets, which must not reach a report that people share.

A wrong guess costs only a key that is not shown, so a doubtful one counts as a secret.
"""

from __future__ import annotations

import re

MASK = "***"

KNOWN_SHAPES = re.compile(
    r"""
    # A service's prefix. What follows is no ordinary word, as it is in `hf_tokenizer`.
    (?<![A-Za-z0-9])
        (?: hf_ | [sprw]k[-_] | gh[pousr]_ | github_pat_ | glpat- | xox[a-z]- | nvapi- | gsk_ | r8_ | npm_ )
        (?: [a-z]+[-_] )? (?: [A-Za-z0-9]{16} | (?=[A-Za-z0-9]{6}) [a-z]* (?: [A-Z] | [0-9]{3} | [0-9]+[a-z]+[0-9] ) )
    | (?: AKIA | ASIA ) [A-Z0-9]{12} | AIza [\w-]{12} | \b sk- [\w-]{12}
    | eyJ [\w-]{8}  # A JSON web token.
    # An address with a user or a password, which `val:recall@10` is not.
    | : [^\s/@]+ @ (?! [0-9]+$ ) | :// [^\s/@]+ @ | :// [^\s:/@]* : \S+ @
    | (?i: (?: passw(?:or)?d | pwd | secret | token | api[-_]?key | access[-_]?key | signature ) \s* [=:] \s* \S )
    | (?i: \b (?: bearer | basic ) \s+ \S{8} )
    | (?i: [0-9a-f]{16} | [0-9a-f]{8} (?: -[0-9a-f]{4} ){3} )
    """,
    re.VERBOSE,
)
RUN = re.compile(r"[A-Za-z0-9]{5,}")
NUMBER = re.compile(r"[0-9]+")
WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|(?<![A-Za-z0-9])[A-Z]+(?![A-Za-z0-9])")
PRONOUNCEABLE = re.compile(r"(?!.*[^aeiouy]{5})(?=.*[aeiouy]).{1,20}$", re.IGNORECASE)
LEAST_SHARE_IN_WORDS = 0.7
LEAST_RANDOM_CHARACTERS = 16
# Base64 has marks that cut it into short runs. It shows by having letters of both cases, and digits.
LEAST_MIXED_CHARACTERS = 12
MOST_NUMBERS_IN_A_NAME = 2
STRING_LITERAL = re.compile(r"""(["'])(.*?)\1""")


def is_secret(text: str) -> bool:
    random = "".join(filter(_looks_random, RUN.findall(text)))
    is_mixed = not (random.islower() or random.isupper() or random.isalpha() or random.isdigit())
    least = LEAST_MIXED_CHARACTERS if is_mixed else LEAST_RANDOM_CHARACTERS
    return len(random) >= least or KNOWN_SHAPES.search(text) is not None


def mask_literals(source: str) -> str:
    """In a line of Python."""
    return STRING_LITERAL.sub(lambda found: found[1] + MASK + found[1] if is_secret(found[2]) else found[0], source)


def _looks_random(run: str) -> bool:
    in_words = sum(len(word) for word in WORD.findall(run) if PRONOUNCEABLE.match(word))
    return in_words < LEAST_SHARE_IN_WORDS * len(run) or len(NUMBER.findall(run)) > MOST_NUMBERS_IN_A_NAME
