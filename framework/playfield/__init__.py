"""Playfield: behavioural game analytics.

The names in `__all__` are the public interface; the submodules are not. Each name is imported
on first use, so that `import playfield` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playfield.api import factorizer, read
    from playfield.conformance import check_plugin
    from playfield.dataset import Batch, Dataset
    from playfield.errors import InputError, PlayfieldError, PlayfieldWarning, RegistryError, UsageError
    from playfield.hookspecs import hookimpl
    from playfield.interfaces import Analysis, Factorizer, Featurizer, Params, Section, Simulator, Source, Study
    from playfield.recordings import Recording
    from playfield.registry.queries import Registry
    from playfield.report.view import View
    from playfield.results import Factorization, Features, Result
    from playfield.schemas import CENSUS, EVENTS, TRACKS

__version__ = "0.1.0"

__all__ = [
    "CENSUS",
    "EVENTS",
    "TRACKS",
    "Analysis",
    "Batch",
    "Dataset",
    "Factorization",
    "Factorizer",
    "Features",
    "Featurizer",
    "InputError",
    "Params",
    "PlayfieldError",
    "PlayfieldWarning",
    "Recording",
    "Registry",
    "RegistryError",
    "Result",
    "Section",
    "Simulator",
    "Source",
    "Study",
    "UsageError",
    "View",
    "check_plugin",
    "factorizer",
    "hookimpl",
    "read",
]

_HOMES = {
    "api": ("factorizer", "read"),
    "conformance": ("check_plugin",),
    "dataset": ("Batch", "Dataset"),
    "errors": ("InputError", "PlayfieldError", "PlayfieldWarning", "RegistryError", "UsageError"),
    "hookspecs": ("hookimpl",),
    "interfaces": ("Analysis", "Factorizer", "Featurizer", "Params", "Section", "Simulator", "Source", "Study"),
    "recordings": ("Recording",),
    "registry.queries": ("Registry",),
    "report.view": ("View",),
    "results": ("Factorization", "Features", "Result"),
    "schemas": ("CENSUS", "EVENTS", "TRACKS"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"playfield.{module}"), name)
        raise AttributeError(f"module 'playfield' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
