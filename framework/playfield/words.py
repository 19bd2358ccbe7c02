"""For findings: numbers and lists as they read in a sentence."""

from playfield.model.words import counted, listed, minutes, plural, told_apart

__all__ = ["counted", "listed", "minutes", "plural", "told_apart"]
