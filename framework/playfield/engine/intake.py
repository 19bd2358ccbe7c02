"""Deciding which of the given files to read, and with which source."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace

from xxhash import xxh3_128

from playfield.engine.hiding import Hider
from playfield.engine.pseudonyms import Pseudonyms
from playfield.inputs.advice import remedy, why_unknown
from playfield.inputs.archives import ARCHIVE_NAME
from playfield.inputs.recordings import (
    Glance,
    Paths,
    Recording,
    digested,
    find_recordings,
    fingerprint,
    folder_columns,
    plain_size,
)
from playfield.inputs.tables.params import TableParams
from playfield.inputs.watched import watched
from playfield.model.dataset import Batch, with_identities
from playfield.model.errors import InputError, PlayfieldError, explain
from playfield.model.warnings import merged_by_cause
from playfield.plugin.interfaces import Source
from playfield.plugin.settings import Unusable

LARGE_BYTES = 1 << 26
_PACKED = -1
_FAINT = 0.2  # a source this unsure is tried only on a file that the user named


@dataclass(frozen=True)
class Input:
    """A recording with the source that reads it."""

    recording: Recording
    source: Source
    stamp: tuple[int, int]  # the file's size and time of change before it was hashed
    pseudonyms: Pseudonyms | None
    size: int  # of the content; _PACKED until it is hashed, if it is packed
    identity: str = ""  # a hash of the content; empty until it is `hashed`
    sha256: str = ""  # left empty for a large file
    looks: set[str] = field(default_factory=set, compare=False)  # what the source has asked of the file's place

    def hashed(self) -> "Input":
        """A large file is known by a far quicker hash, so that its SHA-256 need not be waited for."""
        quick, full, is_large = xxh3_128(), hashlib.sha256(), self.size >= LARGE_BYTES
        size = digested(self.recording, quick, *[] if is_large else [full])
        identity = f"xxh3:{quick.hexdigest()}" if size >= LARGE_BYTES else full.hexdigest()
        return replace(self, size=size, identity=identity, sha256="" if is_large else full.hexdigest())

    def full_hash(self) -> str:
        sha256 = self.sha256 or fingerprint(self.recording)[1]
        self._check_unchanged()
        return sha256

    def read(self) -> Iterator[Batch]:
        for batch in self._hidden() if self.pseudonyms else self.source.read(watched(self.recording, self.looks)):
            if batch.may_overlap:
                batch = replace(batch, tables={name: with_identities(rows) for name, rows in batch.tables.items()})
            yield replace(batch, warnings=[f"{self.recording.label}: {text}" for text in batch.warnings])
        self._check_unchanged()

    def has_changed(self) -> bool:
        return _stamp(self.recording) != self.stamp

    def _check_unchanged(self) -> None:
        if self.has_changed():
            raise self.recording.error("changed while it was being read; try again when it is complete")

    def _hidden(self) -> Iterator[Batch]:
        assert self.pseudonyms
        hider = Hider(self.pseudonyms, self.recording)
        try:
            yield from hider.batches(self.source.read(watched(self.recording, self.looks)), self.source)
        except Exception as error:
            raise hider.error(as_input_error(self.recording, self.source, error)) from None


@dataclass
class Intake:
    """The recordings to read. One bad file among several is a warning, unless `strict`."""

    warn: Callable[[str], None]
    strict: bool = False
    pseudonyms: Pseudonyms | None = None
    hashes_all: bool = False
    """Else only the files that may be copies of others, or that must be unpacked to tell."""
    inputs: list[Input] = field(default_factory=list)
    failures: list[tuple[Recording, InputError]] = field(default_factory=list)
    passed_over: int = 0
    _notes: list[str] = field(default_factory=list)

    def gather(self, paths: Paths, sources: Sequence[Source], kind: str | None = None) -> list[Input]:
        """Match files to sources, keeping those that give `kind`. The same content and folder columns count once."""
        first_with: dict[object, Recording] = {}
        copies: Counter[str] = Counter()
        repeats: list[str] = []
        for item in self._with_hashes(list(self._recognised(paths, sources, kind))):
            recording = item.recording
            content = (item.identity or item.size, *folder_columns(recording).items())
            if content in first_with:
                repeats.append(f"{recording.label} is the same as {first_with[content].label}, and counts once.")
                continue
            copies[recording.name] += 1
            first_with[content] = replace(recording, copy=copies[recording.name])
            self.inputs.append(replace(item, recording=first_with[content]))
        if repeats:
            self.warn(repeats[0] + f" In all, {len(repeats):,} files are copies of others." * (len(repeats) > 1))
        for source in sources:
            self._survey(source)
        return self.inputs

    def _recognised(self, paths: Paths, sources: Sequence[Source], kind: str | None) -> Iterator[Input]:
        for recording, named in list(find_recordings(paths)):
            if self.pseudonyms:
                recording = replace(recording, alias=self.pseudonyms.of("Recording", recording.name))
            with self._failure_noted(recording):
                if source := _source_for(glance := _glance(recording), sources, kind, named):
                    size = _PACKED if (plain := plain_size(recording)) is None else plain
                    yield Input(recording, source, _stamp(recording), self.pseudonyms, size)
                    continue
                if advice := remedy(glance):
                    self._notes.append(f"{recording.label}: {advice}.")
                self.passed_over += 1

    def _with_hashes(self, items: Sequence[Input]) -> Iterator[Input]:
        sizes = Counter(item.size for item in items)

        def hashed(item: Input) -> Input:
            return item.hashed() if self.hashes_all or _PACKED in sizes or sizes[item.size] > 1 else item

        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
        try:
            for item, job in [(item, pool.submit(hashed, item)) for item in items]:
                with self._failure_noted(item.recording):
                    yield job.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _failure_noted(self, recording: Recording) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.fail(recording, Hider(self.pseudonyms, recording).error(error) if self.pseudonyms else error)

    def _survey(self, source: Source) -> None:
        """A file for which something was decided gets a copy of the source that knows it."""
        own = {number: item for number, item in enumerate(self.inputs) if item.source is source}
        recordings = [replace(item.recording) for item in own.values()]
        hidden = Hider(self.pseudonyms, recordings[0]).message if self.pseudonyms and own else str
        try:
            decisions = source.survey(recordings, lambda text: self.warn(hidden(text))) if own else []
        except PlayfieldError as error:
            raise type(error)(hidden(str(error))) from None
        for (number, item), decided in zip(own.items(), decisions, strict=True):
            if decided:
                self.inputs[number] = replace(item, source=copy(source))
                self.inputs[number].source.decided = decided

    def fail(self, recording: Recording, error: InputError) -> None:
        self.failures.append((recording, error))
        if self.strict:
            raise error from error.__cause__  # not from one in whose place it comes, with names hidden

    def note(self, warnings: Iterable[str]) -> None:
        """Keep warnings until `conclude`. Each starts with its file's label."""
        self._notes += warnings

    def _by_file(self, messages: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each as its file's label and the rest. A label may itself hold a colon."""
        labels = {item.recording.label for item in self.inputs} | {recording.label for recording, _ in self.failures}
        for message in messages:
            colons = [colon.start() for colon in re.finditer(": ", message)]
            end = next((end for end in colons if message[:end] in labels), None)
            label = message.partition(": ")[0] if end is None else message[:end]
            yield label, message[len(label) + 2 :]

    def conclude(self, files_read: int) -> None:
        """Give the warnings, and report what could not be read; if that is everything, as an error."""
        for warning in merged_by_cause(self._by_file(self._notes)):
            self.warn(warning)
        self._notes.clear()
        others = f"{self.passed_over} file{'' if self.passed_over == 1 else 's'} of other kinds"
        if not files_read and len(self.failures) == 1:
            raise self.failures[0][1]
        for failure in merged_by_cause(self._by_file(str(error) for _, error in self.failures)):
            self.warn(f"Left out {failure}")
        if not files_read:
            among = f" among {others}" if self.passed_over else ""
            raise InputError(f"No readable recording was found{among}.")
        if self.passed_over:
            self.warn(f"Passed over {others}.")


def check_readable(paths: Paths, sources: Sequence[Source], kind: str) -> None:
    """Raise now what reading would raise later, if the only file given is plainly of no use."""
    found = list(find_recordings(paths))
    if len(found) == 1 and found[0][1]:
        _source_for(_glance(found[0][0]), sources, kind, named=True)


def as_input_error(recording: Recording, source: Source, error: Exception) -> InputError:
    """What a source raised, as an error that names the file. Other trouble is raised again."""
    if isinstance(error, InputError):
        return error
    if isinstance(error, PlayfieldError | OSError | MemoryError):
        raise error
    cause = type(error).__name__ if recording.alias else explain(error)  # its words may hold anything
    return recording.error(f"the source {source.name} failed on it ({cause})")


def _glance(recording: Recording) -> Glance:
    """It takes the head with it when it goes, so that thousands are not kept."""
    return Glance(recording.path, recording.member, recording.copy, recording.alias)


def _source_for(recording: Recording, sources: Sequence[Source], kind: str | None, named: bool) -> Source | None:
    if advice := remedy(recording):
        sources = [source for source in sources if not issubclass(source.Params, TableParams)]
    best, best_score, trouble = None, 0.0, None
    for source in sources:
        try:
            score = float(source.recognises(recording))
        except Exception as error:
            score, trouble = 0.0, as_input_error(recording, source, error)
        if score < _FAINT and not (named and kind in (None, source.gives)):
            continue
        if score > best_score or (0 < score == best_score and source.gives == kind):
            best, best_score = source, score
        if best is not None and best_score >= 1 and kind in (None, best.gives):
            break
    if best is not None and (kind is None or best.gives in (kind, "")):
        if isinstance(best, Unusable):
            best.refuse(recording)
        return best
    if best is None and trouble:
        raise trouble
    if best is None and ARCHIVE_NAME.search(recording.path.name) and not recording.member:
        fingerprint(recording)  # it may know better why
        raise recording.error("the archive is damaged or cut off")
    if not named:
        return None
    if best is not None:
        raise recording.error(f"holds {best.gives}, not {kind}")
    raise recording.error(advice or why_unknown(recording))


def _stamp(recording: Recording) -> tuple[int, int]:
    try:
        status = recording.path.stat()
    except OSError as error:
        raise recording.error(f"cannot be read ({error.strerror})") from error
    return status.st_size, status.st_mtime_ns
