"""The opt-outs that a project remembers. Every list applies them, until they are removed.

A list is kept as a copy of its cells, so it outlives its file:

list.json        its name, and what the user has said about it
sheets.json      the names of its sheets
sheet-N.parquet  their cells
"""

import hashlib
import shlex
import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from uplift_core.campaign.opt_outs import OptOutList, OptOuts, answered, pick, picked
from uplift_core.campaign.record import Suppression
from uplift_core.campaign.request import ListRequest
from uplift_core.data.id_lists import Sheet, read_sheets
from uplift_core.errors import InputError
from uplift_core.ids import id_text
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import Question
from uplift_core.reading.source import Source
from uplift_core.reading.workbook import filled_sheets
from uplift_core.store.campaign_drafts import change_send_draft, read_send_draft, withdraw_downloads
from uplift_core.store.disk import remove
from uplift_core.store.drafts import FindDataFile, file_name, locate
from uplift_core.store.folder import Folder, damaged
from uplift_core.store.project import Project

OPT_OUTS, ABOUT, SHEETS = "opt-outs", "list", "sheets"


@dataclass(frozen=True)
class SheetIndex:
    names: tuple[str, ...]
    rounded: tuple[tuple[str, ...], ...]


def remembered_lists(project: Project) -> list[OptOutList]:
    """Oldest first."""
    return [folder.read(ABOUT, OptOutList) for folder in project.named(OPT_OUTS).values()]


def open_opt_outs(project: Project, about: OptOutList) -> OptOuts:
    folder = project.named(OPT_OUTS).get(about.key)
    if folder is None:
        raise InputError(f"The opt-out list {quoted(about.name)} has just been removed. Try again.")
    index, sheets = folder.read(SHEETS, SheetIndex), []
    for number, (name, rounded) in enumerate(zip(index.names, index.rounded, strict=True)):
        path = folder.file(f"sheet-{number}.parquet")
        try:
            with path.open("rb") as file:
                sheets.append(Sheet(name, pq.read_table(file), rounded))
        except (OSError, pa.ArrowException) as error:
            raise damaged(path) from error
    return OptOuts(about, sheets)


def read_opt_outs(source: Source, earlier: Sequence[OptOutList]) -> OptOuts:
    """The next export of a list starts with all that was said about the last."""
    part = source.parts[0]
    sheets = read_sheets(part)
    remarks = [remark for sheet in sheets for remark in sheet.remarks]
    if hidden := [name for name in filled_sheets(part, hidden=True) if name != part.sheet]:
        remarks.append(f"Hidden sheets are not read: {listed(hidden)}.")
    about = OptOutList(
        key=_digest(sheets),
        name=part.file_name,
        rows=sum(len(sheet.cells) for sheet in sheets),
        headers=tuple(pick(sheet, column) for sheet in sheets for column in sheet.columns),
        remarks=tuple(remarks),
    )
    for other in earlier:
        if other.key == about.key or (other.name, other.headers) == (about.name, about.headers):
            is_trusted = other.is_trusted and other.rows_of is None
            about = replace(
                about, chosen=other.chosen, excused=other.excused, is_trusted=is_trusted
            )
            if other.key == about.key:
                return OptOuts(replace(about, upload=other.upload), sheets)
    return OptOuts(about, sheets)


def opt_outs_for(project: Project, request: ListRequest) -> list[OptOuts]:
    """The remembered lists and the request's own, as it would leave them. Nothing is stored."""
    if drafted := read_send_draft(project).suppress:
        raise InputError(
            f"The opt-out list {quoted(file_name(drafted[0].path))} has not been read yet. Open "
            "the Send page, and read it or remove it."
        )
    earlier = remembered_lists(project)
    known = {each.name for each in earlier}
    if unknown := set(request.forget) - known - _given(request):
        others = f" It has {listed(sorted(known))}." if known else ""
        raise InputError(f"This project remembers no opt-out list {listed(unknown)}.{others}")
    kept = [each for each in earlier if each.name not in request.forget]
    lists = {each.key: open_opt_outs(project, each) for each in kept}
    for source in request.suppress:
        new = read_opt_outs(source, [each.about for each in lists.values()])
        lists = {key: old for key, old in lists.items() if not _holds_all_of(new, old)}
        lists[new.about.key] = new
    return _with_columns(list(lists.values()), request)


def _given(request: ListRequest) -> set[str]:
    return {source.parts[0].file_name for source in request.suppress}


def remember_applied(
    project: Project, request: ListRequest, lists: Sequence[OptOuts], applied: Sequence[Suppression]
) -> None:
    """After a list has been made. What someone changed or removed meanwhile stays so."""
    with project.locked():
        earlier = remembered_lists(project)
        stored = {each.key: each for each in earlier if each.name not in request.forget}
        gone = {each.key for each in earlier} - {*stored, *(each.about.key for each in lists)}
        for opt_outs, use in zip(lists, applied, strict=True):
            about = opt_outs.about
            if not request.suppress_columns:
                about = replace(about, chosen=stored.get(about.key, about).chosen)
            excused = tuple(dict.fromkeys(filter(None, [*about.excused, use.skipped_digest])))
            about = replace(about, excused=excused, is_trusted=True, rows_of=use.rows_of)
            if about.key in stored or about.name in _given(request):
                remember_list(project, OptOuts(about, opt_outs.sheets))
        forget_lists(project, gone)


def remember_list(project: Project, new: OptOuts) -> None:
    """It takes the place of an earlier export of the same list, if nobody is lost by that."""
    with project.locked():
        earlier = remembered_lists(project)
        if any(each.key == new.about.key for each in earlier):
            change_list(project, new.about.key, lambda _: new.about)
            return
        with project.new_named(OPT_OUTS, new.about.key) as folder:
            _write(folder, new)
        namesakes = [open_opt_outs(project, old) for old in earlier if old.name == new.about.name]
        forget_lists(project, [old.about.key for old in namesakes if _holds_all_of(new, old)])
        withdraw_downloads(project)


def change_list(project: Project, key: str, change: Callable[[OptOutList], OptOutList]) -> None:
    with project.locked():
        if folder := project.named(OPT_OUTS).get(key):
            before = folder.read(ABOUT, OptOutList)
            if (after := change(before)) != before:
                folder.write(ABOUT, after)
            if after.chosen != before.chosen:
                withdraw_downloads(project)


def is_unanswered(opt_outs: OptOuts, question: Question) -> bool:
    return all(answered(opt_outs, question, each) != opt_outs.about for each in question.choices)


def keep_answer(project: Project, opt_outs: OptOuts, question: Question, choice: str) -> None:
    def change(now: OptOutList) -> OptOutList:
        return answered(replace(opt_outs, about=now), question, choice)

    change_list(project, opt_outs.about.key, change)


def keep_columns(project: Project, opt_outs: OptOuts, sheet: Sheet, columns: list[str]) -> None:
    """With none, one of several sheets is passed over, and a lone sheet is worked out again."""

    def change(now: OptOutList) -> OptOutList:
        if columns or len(opt_outs.sheets) > 1:
            return now.choosing(opt_outs.sheets, [pick(sheet, name) for name in columns or [""]])
        return replace(now, chosen=())

    change_list(project, opt_outs.about.key, change)


def forget_lists(project: Project, keys: Collection[str]) -> None:
    with project.locked():
        for key, folder in project.named(OPT_OUTS).items():
            if key in keys:
                remove(folder.file("label.json"))  # With this gone, so is the list.
                shutil.rmtree(folder.path, ignore_errors=True)


def adopt_drafted(project: Project, source: Source, find_data_file: FindDataFile) -> None:
    """Moves a file from the Send page's draft, where it waits until it has been read."""
    new = read_opt_outs(locate(project, source, find_data_file), remembered_lists(project))
    with project.locked():
        if source in read_send_draft(project).suppress:
            remember_list(project, OptOuts(replace(new.about, upload=source.path), new.sheets))
            drop_drafted(project, source)


def with_drafted_opt_outs(
    project: Project, request: ListRequest, find_data_file: FindDataFile
) -> ListRequest:
    """Those that were chosen on the Send page, but never read into the project, count too."""
    for source in read_send_draft(project).suppress:
        name = Path(file_name(source.path)).name
        if name in request.forget:
            drop_drafted(project, source)
            if all(about.name != name for about in remembered_lists(project)):
                request = replace(request, forget=tuple(set(request.forget) - {name}))
            continue
        try:
            adopt_drafted(project, source, find_data_file)
        except InputError as error:
            raise InputError(
                f"The opt-out list {quoted(name)}, chosen on the Send page, cannot be read. "
                f"{error} Give it again with --forget {shlex.quote(name)} --suppress FILE."
            ) from None
    return request


def drop_drafted(project: Project, source: Source) -> None:
    change_send_draft(
        project, lambda old: replace(old, suppress=tuple(s for s in old.suppress if s != source))
    )


def copy_opt_outs(source: Project, destination: Project) -> None:
    """For a project that is about the same customers."""
    for about in remembered_lists(source):
        if about.rows_of is None:
            remember_list(destination, open_opt_outs(source, about))


def _write(folder: Folder, opt_outs: OptOuts) -> None:
    sheets = opt_outs.sheets
    for number, sheet in enumerate(sheets):
        with folder.file(f"sheet-{number}.parquet").open("wb") as file:
            pq.write_table(sheet.cells, file)
    names, rounded = zip(*((sheet.name, sheet.rounded) for sheet in sheets), strict=True)
    folder.write(SHEETS, SheetIndex(names, rounded))
    folder.write(ABOUT, opt_outs.about)


def _digest(sheets: list[Sheet]) -> str:
    digest = hashlib.sha256(repr([(s.name, s.columns, s.rounded) for s in sheets]).encode())
    for cells in (cells for sheet in sheets for cells in sheet.cells.columns):
        text = id_text(cells)
        lines = pc.binary_join(pa.ListArray.from_arrays([0, len(text)], text), "\0")
        digest.update(lines[0].as_buffer())
    return digest.hexdigest()[:16]


def _holds_all_of(new: OptOuts, old: OptOuts) -> bool:
    now, then = new.about, old.about
    return (now.name, now.headers, now.chosen) == (then.name, then.headers, then.chosen) and all(
        pc.is_in(id_text(before.cells[name]), id_text(after.cells[name])).false_count == 0
        for before, after in zip(old.sheets, new.sheets, strict=False)
        for name in before.columns
    )


def _with_columns(lists: list[OptOuts], request: ListRequest) -> list[OptOuts]:
    """A column given without its file is for each of the request's own files that has it."""
    names = [each.about.name for each in lists]
    own = _given(request) or set(names)
    chosen: dict[str, list[str]] = {}
    for text in request.suppress_columns:
        file, _, column = text.partition("=")
        file = file.replace("\\", "/").rpartition("/")[2]
        files, column = ({file}, column) if column and file in names else (own, text)
        having = [each for each in lists if each.about.name in files and _has(each, column)]
        if not having:
            headers = [h for each in lists if each.about.name in files for h in each.about.headers]
            choices = f"Choose from {listed(headers, 30)}." if headers else "Give a list first."
            raise InputError(f"No opt-out list has a column {quoted(text)}. {choices}")
        for each in having:
            chosen.setdefault(each.about.key, []).append(column)
    return [
        replace(each, about=each.about.choosing(each.sheets, chosen.get(each.about.key, [])))
        for each in lists
    ]


def _has(opt_outs: OptOuts, column: str) -> bool:
    return any(picked([column], sheet) is not None for sheet in opt_outs.sheets)
