"""The user's files, and what they have said about them and their columns, confirmed or not.

A project stores references to them and never paths, so it can be moved, and one from a stranger
cannot name any other file on this machine.
"""

import re
import secrets
import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from uplift_core.data.arms import edited_name
from uplift_core.data.roles import ROLES_OF_ONE_COLUMN, ROLES_OF_SEVERAL_COLUMNS, Roles
from uplift_core.errors import InputError
from uplift_core.reading.names import find
from uplift_core.reading.source import Part, Source
from uplift_core.store.dataset import DATA
from uplift_core.store.project import Project

UPLOADS = "uploads"
DATA_FOLDER = "data-folder"
TABLE_SUFFIXES = (".csv", ".txt", ".xlsx", ".parquet")

FindDataFile = Callable[[str], Path]


def store_upload(project: Project, name: str, content: IO[bytes]) -> str:
    """Returns the file's reference."""
    token = secrets.token_hex(8)
    with (
        project.new_named(UPLOADS, token) as folder,
        folder.file(_stored_name(name)).open("wb") as file,
    ):
        shutil.copyfileobj(content, file)
    return f"{token}:{name}"


def in_data_folder(name: str) -> str:
    """The reference to a file that is read in place."""
    return f"{DATA_FOLDER}:{name}"


def file_name(reference: str) -> str:
    return reference.partition(":")[2]


def file_stem(name: str) -> str:
    return Part(name).stem


def all_parts(source: Source) -> tuple[Part, ...]:
    return (*source.parts, source.features) if source.features else source.parts


def locate(project: Project, source: Source, find_data_file: FindDataFile) -> Source:
    """The source with a path in place of each reference."""

    def path_of(reference: str) -> str:
        place, _, name = reference.partition(":")
        if place == DATA_FOLDER:
            return str(find_data_file(name))
        folder = project.named(UPLOADS).get(place)
        if folder is None or not folder.file(_stored_name(name)).is_file():
            raise InputError("The file that was uploaded is no longer in this project.")
        return str(folder.file(_stored_name(name)))

    return source.with_each_part(
        lambda part: replace(part, path=path_of(part.path), name=file_name(part.path))
    )


def delete_uploads(project: Project, references: Collection[str]) -> None:
    places = {reference.partition(":")[0] for reference in references}
    for token, folder in project.named(UPLOADS).items():
        if token in places:
            shutil.rmtree(folder.path, ignore_errors=True)


def _stored_name(name: str) -> str:
    """Near enough to be recognised in a message, and fit for an exported project.

    The reader goes by a file's content, so the ending does not matter to it.
    """
    safe = re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII)[-80:].lstrip(".-")
    return safe if Path(safe).suffix in TABLE_SUFFIXES else f"{safe or 'upload'}.txt"


DRAFT = "draft"
ARM_EDITS = ("merged_arms", "dropped_arms", "renamed_arms")
# What was said about one column does not hold for the next one in its role.
FOLLOWERS = {
    "treatment": ("control", "control_is_untreated", "blank_arm", "planned_split", *ARM_EDITS),
    "control": ("control_is_untreated",),
    "outcome": ("lower_is_better", "success", "blank_outcome", "unreadable_outcome", "orders"),
    "id": ("repeats",),
}
# These were said of one test's rows, and the next file's may differ.
ABOUT_THE_ROWS = ("blank_arm", "planned_split", "repeats", "unreadable_outcome", *ARM_EDITS)


@dataclass(frozen=True)
class Setup:
    """The source holds references (see `locate`). Roles hold only what the user chose."""

    source: Source
    roles: Roles = field(default_factory=Roles)
    is_demo: bool = False

    @property
    def file_name(self) -> str:
        return file_name(self.source.path)

    def with_role(self, role: str, value: object) -> "Setup":
        changes = {name: getattr(Roles(), name) for name in FOLLOWERS.get(role, ())}
        changes[role] = value
        if role == "before_send" and isinstance(value, tuple):
            changes["after_send"] = tuple(n for n in self.roles.after_send if n not in value)
        return replace(self, roles=replace(self.roles, **changes))

    def with_fate_of_arm(self, label: str, merged_into: str | None, is_dropped: bool) -> "Setup":
        """`label` and `merged_into` are as the file spells them."""
        merged = _with_pair(self.roles.merged_arms, label, merged_into)
        dropped = tuple(arm for arm in self.roles.dropped_arms if arm != label)
        dropped += (label,) * is_dropped
        roles = replace(self.roles, merged_arms=merged, dropped_arms=dropped, planned_split=())
        setup = replace(self, roles=roles)
        was_control = roles.control == (edited_name(label, self.roles) or label)
        return setup.with_role("control", None) if is_dropped and was_control else setup

    def with_name_of_arm(self, label: str, name: str) -> "Setup":
        """A blank name is the file's own. What was said under the old name holds for the new."""
        old, new = edited_name(label, self.roles), name or label
        roles = replace(
            self.roles,
            renamed_arms=_with_pair(self.roles.renamed_arms, label, name or None),
            control=new if self.roles.control == old else self.roles.control,
            planned_split=tuple((new if a == old else a, n) for a, n in self.roles.planned_split),
        )
        return replace(self, roles=roles)

    def with_planned_share(self, arm: str, share: float | None) -> "Setup":
        shares = dict(self.roles.planned_split) | {arm: share}
        planned = tuple((name, part) for name, part in shares.items() if part)
        return replace(self, roles=replace(self.roles, planned_split=planned))

    def with_other_columns(self, source: Source) -> "Setup":
        """For a source that may lack columns that were named: all is guessed afresh."""
        return Setup(replace(source, overrides=(), join_on=None), is_demo=self.is_demo)

    def for_another_file(self, source: Source, columns: Sequence[str]) -> "Setup":
        """What was said about a column holds for the new file's column of that name."""
        setup, roles = Setup(source, self.roles), self.roles
        for role in ROLES_OF_ONE_COLUMN:
            if (name := getattr(roles, role)) and find(name, columns) is None:
                setup = setup.with_role(role, None)
        changes: dict[str, Any] = {role: getattr(Roles(), role) for role in ABOUT_THE_ROWS}
        for role in ROLES_OF_SEVERAL_COLUMNS:
            kept = tuple(filter(None, (find(n, columns) for n in getattr(roles, role) or ())))
            changes[role] = kept or getattr(Roles(), role)
        # The arms and the day of the send are the new test's own.
        changes |= {"control": None, "sent": find(roles.sent or "", columns)}
        if roles.control is not None:
            changes["control_is_untreated"] = None
        overrides = tuple(each for each in self.source.overrides if find(each.column, columns))
        return Setup(replace(source, overrides=overrides), replace(setup.roles, **changes))


def _with_pair(
    pairs: tuple[tuple[str, str], ...], first: str, second: str | None
) -> tuple[tuple[str, str], ...]:
    others = tuple(pair for pair in pairs if pair[0] != first)
    return others if second is None else (*others, (first, second))


@dataclass(frozen=True)
class Draft:
    """`confirmed` gave the project's data, whose generation is `data_id`."""

    setup: Setup
    confirmed: Setup | None = None
    data_id: str | None = None

    @property
    def is_pending(self) -> bool:
        return self.setup != self.confirmed

    @property
    def references(self) -> set[str]:
        setups = filter(None, (self.setup, self.confirmed))
        return {part.path for setup in setups for part in all_parts(setup.source)}


def read_draft(project: Project) -> Draft | None:
    """None if there is no file, or if the command line has since put other data in its place."""
    draft = project.find(DRAFT, Draft)
    return draft if draft and draft.data_id == _data_id(project) else None


def start_draft(project: Project, setup: Setup) -> None:
    """The project's data stays as it is until the new file is confirmed."""
    with project.locked():
        draft = read_draft(project)
        _store(project, Draft(setup, draft.confirmed if draft else None, _data_id(project)))


def change_setup(project: Project, change: Callable[[Setup], Setup]) -> None:
    with project.locked():
        draft = read_draft(project)
        if draft is None:
            raise InputError("This project's data was replaced meanwhile. Look it over first.")
        _store(project, replace(draft, setup=change(draft.setup)))


def discard_changes(project: Project) -> None:
    with project.locked():
        draft = read_draft(project)
        if draft and draft.confirmed:
            _store(project, replace(draft, setup=draft.confirmed))
        elif draft:
            project.file(f"{DRAFT}.json").unlink()
            delete_uploads(project, draft.references)


def mark_confirmed(project: Project, setup: Setup) -> None:
    """Call it once the data that `setup` gave is the project's."""
    with project.locked():
        stored = project.find(DRAFT, Draft)
        _store(project, Draft(stored.setup if stored else setup, setup, _data_id(project)))


def _store(project: Project, draft: Draft) -> None:
    earlier = project.find(DRAFT, Draft)
    project.write(DRAFT, draft)
    if earlier:
        delete_uploads(project, earlier.references - draft.references)


def _data_id(project: Project) -> str | None:
    data = project.current(DATA)
    return data.id if data else None
