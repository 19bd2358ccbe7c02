"""Warnings about many files, told once."""

import re
from collections.abc import Iterable

from playfield.model.words import counted, listed

_MOST_TOLD_APART = 3  # files whose warnings differ only in their figures
_FILES_NAMED = 3
_FIGURES = re.compile(r"\d[\d,.: ]*(?:and others)?|(?<=row)s|(?<=line)s|(?<=event)s")


def merged_by_cause(warnings: Iterable[tuple[str, str]]) -> list[str]:
    """From pairs of a file's name and what is said of it. Each cause comes once, with the count of its files."""
    by_cause: dict[str, dict[str, list[str]]] = {}
    for file, text in dict.fromkeys(warnings):
        by_cause.setdefault(_FIGURES.sub("", text), {}).setdefault(text, []).append(file)
    return [sentence for files_by_text in by_cause.values() for sentence in _told(files_by_text)]


def _told(files_by_text: dict[str, list[str]]) -> list[str]:
    sentences = [f"{_named(files)}: {text}".removesuffix(": ") for text, files in files_by_text.items()]
    affected = {file for files in files_by_text.values() for file in files}
    if len(sentences) <= _MOST_TOLD_APART or len(affected) == 1:
        return sentences
    return [f"{sentences[0]} (The like holds for {counted(len(affected), 'file')} in all.)"]


def _named(files: list[str]) -> str:
    if len(files) <= _FILES_NAMED:
        return listed(files)
    return f"{counted(len(files), 'file')}, such as {files[0]}"
