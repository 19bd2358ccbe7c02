"""A spreadsheet would run a text such as `=1+1`. In CSV it gets an apostrophe in front, which reading drops again."""

import re

# Each is a pattern and its replacement, and suits both Python's and Arrow's regular expressions.
# Text that already starts with apostrophes before such a sign gets one more, so that it too reads back as it was.
GUARD = (r"^('*[-=+@])", r"'\1")
UNGUARD = (r"^'('*[-=+@])", r"\1")


def guarded(text: str) -> str:
    return re.sub(*GUARD, text)


def unguarded(text: str) -> str:
    return re.sub(*UNGUARD, text)
