"""Brings a project folder up to date in place, and loses nothing that Headrace did not write.

The folder's manifest lists our files with their digests. Only a file that is still as we wrote it is replaced or
removed. Edits to the Quartus project's settings are carried over, and any other file that is in the way is renamed.
An update may be killed at any step: each file is then the old one or the new, and the manifest knows both.
"""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from headrace.diagnostics import Diagnostic, Location

_MANIFEST = ".headrace.json"
_VERSION = 1
_SETTINGS = (".qsf", ".qpf", ".sdc")
"""Files of one setting a line, which users and Quartus add to."""
_RESULTS = ("profile.json", "synthesis.json", "report.html", "lib/verification_data.js")
"""What later commands write under `reports/`. It describes the old design, and goes with it."""
_NETLISTS = ("ecp5.config", *(f"{device}.{form}" for device in ("cyclonev", "ecp5", "xc7") for form in ("json", "v")))
USERS_TOP = "top-level"
"""What the netlists of a user's own top level are called. No design can have that name."""


@dataclass(frozen=True)
class _Manifest:
    files: list[str]
    digests: dict[str, str]
    former: dict[str, list[str]]
    """While an update is under way: the other digests that a file may still have."""
    settings: dict[str, list[str]]
    """The lines that we wrote in each file of settings."""
    written_ns: int

    @property
    def results(self) -> list[str]:
        designs = [PurePosixPath(name).stem for name in self.files if name.endswith(".core")]
        netlists = (f"synthesis/{name}.{kind}" for name in (*designs, USERS_TOP) for kind in _NETLISTS)
        return [*(f"reports/{name}" for name in _RESULTS), *(f"verification/{name}.vcd" for name in designs), *netlists]

    def is_untouched(self, project: Path, name: str) -> bool:
        path = project / name
        if name not in self.files or path.is_symlink() or not path.is_file():
            return False
        if name in self.digests:
            return _digest(path) in (self.digests[name], *self.former.get(name, ()))
        return path.stat().st_mtime_ns <= self.written_ns  # a manifest need not have digests


def is_free_for_project(path: Path) -> bool:
    return not path.exists() or _read_manifest(path) is not None


def install_project(built: Path, project: Path) -> list[Diagnostic]:
    names = sorted(path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file())
    record = {
        "version": _VERSION,
        "files": names,
        "digests": {name: _digest(built / name) for name in names},
        "settings": {name: _lines(built / name) for name in names if name.endswith(_SETTINGS)},
    }
    (built / _MANIFEST).write_text(json.dumps(record, indent=1))
    if manifest := _read_manifest(project):
        _announce(built, project, manifest, record)
        warnings, replaceable = _clear_old_files(built, project, manifest)
        return warnings + _move_in(built, project, replaceable)
    if project.is_dir() and not any(project.iterdir()):
        shutil.move(shutil.copy(built / _MANIFEST, built.with_name(_MANIFEST)), project / _MANIFEST)
        return _move_in(built, project, set())
    warnings = [_set_aside(project, "Headrace did not make this")] if os.path.lexists(project) else []
    built.rename(project)
    return warnings


def _announce(built: Path, project: Path, old: _Manifest, new: dict[str, Any]) -> None:
    """Writes the manifest that holds while some files are old and some are new."""
    ours = {name: _digest(project / name) for name in old.files if old.is_untouched(project, name)}
    both = {"files": sorted({*old.files, *new["files"]}), "settings": old.settings}
    both |= {"digests": dict.fromkeys(old.files, "") | new["digests"], "former": {n: [d] for n, d in ours.items()}}
    built.with_name(_MANIFEST).write_text(json.dumps(new | both))
    shutil.move(built.with_name(_MANIFEST), project / _MANIFEST)


def _clear_old_files(built: Path, project: Path, manifest: _Manifest) -> tuple[list[Diagnostic], set[Path]]:
    """Also gives the files that are left for their successors to replace."""
    warnings, replaceable = [], set()
    for name in manifest.results:
        if (project / name).is_file():
            (project / name).unlink()
    for name in manifest.files:
        old, new = project / name, built / name
        if not old.is_file():
            continue
        if manifest.is_untouched(project, name) or _carry_edits(old, new, manifest.settings.get(name)):
            if new.is_file():
                replaceable.add(old)
            else:
                old.unlink()
        elif not _are_equal(old, new):
            warnings.append(_set_aside(old, "this file was edited after Headrace wrote it"))
        if not new.parent.is_dir():
            with suppress(OSError):  # it stops at the first folder that holds anything
                os.removedirs(old.parent)
    return warnings, replaceable


def _carry_edits(old: Path, new: Path, written: list[str] | None) -> bool:
    """Repeats in `new` what was done to the lines once `written`. Fails if this build changes one of them too."""
    if old.suffix not in _SETTINGS or not new.is_file() or old.is_symlink():
        return False
    edited, fresh = _lines(old), _lines(new)
    if written is None and not set(fresh) <= set(edited):
        return False
    written = written or fresh
    removed = set(written) - set(edited)
    if not removed <= set(fresh):
        return False
    if fresh == written:
        shutil.copyfile(old, new)
    else:
        added = [line for line in edited if line not in written and line not in fresh]
        merged = [line for line in fresh if line not in removed] + added
        new.write_text("\n".join(merged) + "\n", encoding="utf-8", errors="surrogateescape")
    return True


def _move_in(built: Path, project: Path, replaceable: set[Path]) -> list[Diagnostic]:
    warnings = []
    manifest_last = sorted(built.rglob("*"), key=lambda path: (path.name == _MANIFEST, path))
    for source in manifest_last:
        target = project / source.relative_to(built)
        fits = target.is_dir() if source.is_dir() else source.name == _MANIFEST or _are_equal(target, source)
        if os.path.lexists(target) and not fits and target not in replaceable:
            warnings.append(_set_aside(target, "Headrace did not make this, but needs its name"))
        if source.is_dir():
            target.mkdir(exist_ok=True)
        else:
            shutil.move(source, target)
    return warnings


def _set_aside(path: Path, reason: str) -> Diagnostic:
    aside = next(each for n in count(1) if not os.path.lexists(each := path.with_name(f"{path.name}.old{n}")))
    path.rename(aside)
    return Diagnostic("warning", Location(str(path), 0), f"{reason}; Headrace has renamed it to {aside.name}")


def _read_manifest(project: Path) -> _Manifest | None:
    path = project / _MANIFEST
    try:
        record = json.loads(path.read_text())
        inside = [name for name in record["files"] if not name.startswith("/") and ".." not in name.split("/")]
        digests, former, settings = (dict(record.get(key, {})) for key in ("digests", "former", "settings"))
        found = _Manifest(inside, digests, former, settings, path.stat().st_mtime_ns)
        return found if record["version"] == _VERSION else None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _are_equal(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and first.read_bytes() == second.read_bytes()


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
