"""Playfield: behavioural game analytics.

The names in `__all__` are the public interface; the other submodules are not. Each name is imported
on first use, so that `import playfield` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playfield import charts, claims, tables, words
    from playfield.api import estimator, factorizer, featurizer, read
    from playfield.conformance import check_plugin
    from playfield.inputs.recordings import Recording
    from playfield.inputs.scratch import scratch_folder
    from playfield.model.alongside import alongside
    from playfield.model.context import Context
    from playfield.model.dataset import Batch, Dataset
    from playfield.model.entry import Draft
    from playfield.model.errors import InputError, PlayfieldError, PlayfieldWarning, RegistryError, UsageError
    from playfield.model.findings import Finding
    from playfield.model.params import Names, Params, Seed
    from playfield.model.results import Factorization, Features, Result
    from playfield.model.schemas import CENSUS, EVENTS, TRACKS
    from playfield.plugin.context import ContextSource
    from playfield.plugin.hookspecs import hookimpl
    from playfield.plugin.interfaces import (
        Analysis,
        Factorizer,
        Featurizer,
        Overview,
        Preparer,
        Section,
        Simulator,
        Source,
        Study,
    )
    from playfield.plugin.view import View
    from playfield.plugin.workflow import Flag, Plan, Use, Workflow
    from playfield.stored import Registry

__version__ = "0.2.0"

__all__ = [
    "CENSUS",
    "EVENTS",
    "TRACKS",
    "Analysis",
    "Batch",
    "Context",
    "ContextSource",
    "Dataset",
    "Draft",
    "Factorization",
    "Factorizer",
    "Features",
    "Featurizer",
    "Finding",
    "Flag",
    "InputError",
    "Names",
    "Overview",
    "Params",
    "Plan",
    "PlayfieldError",
    "PlayfieldWarning",
    "Preparer",
    "Recording",
    "Registry",
    "RegistryError",
    "Result",
    "Section",
    "Seed",
    "Simulator",
    "Source",
    "Study",
    "UsageError",
    "Use",
    "View",
    "Workflow",
    "alongside",
    "charts",
    "check_plugin",
    "claims",
    "estimator",
    "factorizer",
    "featurizer",
    "hookimpl",
    "read",
    "scratch_folder",
    "tables",
    "words",
]

_HOMES = {
    "api": ("estimator", "factorizer", "featurizer", "read"),
    "conformance": ("check_plugin",),
    "inputs.recordings": ("Recording",),
    "inputs.scratch": ("scratch_folder",),
    "model.alongside": ("alongside",),
    "model.context": ("Context",),
    "model.dataset": ("Batch", "Dataset"),
    "model.entry": ("Draft",),
    "model.errors": ("InputError", "PlayfieldError", "PlayfieldWarning", "RegistryError", "UsageError"),
    "model.findings": ("Finding",),
    "model.params": ("Names", "Params", "Seed"),
    "model.results": ("Factorization", "Features", "Result"),
    "model.schemas": ("CENSUS", "EVENTS", "TRACKS"),
    "plugin.context": ("ContextSource",),
    "plugin.hookspecs": ("hookimpl",),
    "plugin.interfaces": (
        "Analysis",
        "Factorizer",
        "Featurizer",
        "Overview",
        "Preparer",
        "Section",
        "Simulator",
        "Source",
        "Study",
    ),
    "plugin.view": ("View",),
    "plugin.workflow": ("Flag", "Plan", "Use", "Workflow"),
    "stored": ("Registry",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("charts", "claims", "tables", "words"):
            return import_module(f"playfield.{name}")
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"playfield.{module}"), name)
        raise AttributeError(f"module 'playfield' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
