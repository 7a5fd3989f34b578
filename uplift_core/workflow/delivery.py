"""A campaign's files: written where the user says, or kept ready to download."""

import glob
import hashlib
import secrets
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from uplift_core.campaign.request import Delivery, Layout
from uplift_core.distributed.scoring import can_be_joined, export_list
from uplift_core.errors import InputError
from uplift_core.report.exports import Export, Exporter
from uplift_core.store.campaign_drafts import DOWNLOADS
from uplift_core.store.campaigns import Campaign
from uplift_core.store.disk import explaining_disk_errors, link_or_copy, move_into_place, remove
from uplift_core.store.folder import Folder
from uplift_core.store.project import Project
from uplift_core.workflow.executor import HERE, Machines

DOWNLOAD = "download"


def export(campaign: Campaign, layout: Layout, folder: Path, executor: Machines = HERE) -> Export:
    exporter = Exporter(campaign.record, campaign.ledger, campaign.test.outcome.sign, layout)
    if executor.workers and can_be_joined(layout):
        return export_list(executor.workers, exporter, folder)
    return exporter.write(folder)


def finance_report(campaign: Campaign) -> bytes:
    """One HTML file, from what was frozen."""
    from uplift_core.report.campaign_html import report_html  # Plotly is slow to import.

    dataset = campaign.run.dataset
    source = f"{dataset.file_name}, fingerprint {dataset.fingerprint}"
    return report_html(campaign.record, campaign.run.study, dataset.summary, source)


def draft_files(
    campaign: Campaign, delivery: Delivery, scratch: Path, executor: Machines
) -> tuple[list[tuple[Path, Path]], int]:
    """Each file's destination and its draft, and the number of the list's cells defused."""
    files = []

    def add(path: Path, layout: Layout, folder: Path) -> int:
        folder.mkdir()
        written = export(campaign, layout.as_file(path.suffix.lower()), folder, executor)
        for ending, draft in written.files.items():
            files.append((path.with_name(f"{path.stem}{ending}{path.suffix}"), draft))
        return written.defused

    defused = add(delivery.out, delivery.layout, scratch / "list")
    if delivery.ledger:
        add(delivery.ledger, Layout("ledger"), scratch / "ledger")
    if delivery.report:
        (scratch / "report").write_bytes(finance_report(campaign))
        files.append((delivery.report, scratch / "report"))
    return files, defused


@dataclass(frozen=True)
class Destinations:
    """Where files may go: never over an input, and only once all are finished.

    `test_name` is the name of the file that the project was trained on.
    """

    project: Path
    inputs: Sequence[Path]
    test_name: str

    def check(self, paths: Sequence[Path]) -> None:
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError("Two of the files to write have the same name. Change one.")
        for path in paths:
            self._check(path)

    @contextmanager
    def staged(self, drafts: Sequence[tuple[Path, Path]]) -> Iterator[dict[Path, Path]]:
        """Hidden copies of finished files, each beside the place that it is then moved to."""
        self.check([path for path, _ in drafts])
        copies = {path: path.with_name(f".{secrets.token_hex(8)}.tmp") for path, _ in drafts}
        try:
            with explaining_disk_errors():
                for path, draft in drafts:
                    link_or_copy(draft, copies[path])
                yield copies
        finally:
            for copy in copies.values():
                remove(copy)

    def left_over(self, path: Path, written: Sequence[Path]) -> list[Path]:
        """Files that look like part of a split list but are from an earlier one."""
        if path in written:
            return []
        alike = path.parent.glob(f"{glob.escape(path.stem)}-*{glob.escape(path.suffix)}")
        return sorted(set(alike) - {*written, *self.inputs})

    def _check(self, path: Path) -> None:
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}. Make it, or choose another.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Give a file's name, such as list.csv.")
        is_input = any(
            other.exists() and path.exists() and path.samefile(other) for other in self.inputs
        )
        if is_input or (path.exists() and path.name == self.test_name):
            raise InputError(
                f"{path} is one of the inputs, and would be lost. Choose another name."
            )
        target = path.resolve()
        in_project = target.is_relative_to(self.project)
        if in_project and (target.parent != self.project or target.suffix == ".json"):
            raise InputError(f"{path} is among the project's own files. Choose another place.")


@dataclass(frozen=True)
class Download:
    """One file, which is a zip if the layout makes several."""

    suffix: str
    files: int
    defused: int


def find_download(
    project: Project, campaign: Campaign, layout: Layout
) -> tuple[Path, Download] | None:
    folder = _download_folder(project, campaign, layout)
    download = folder.find(DOWNLOAD, Download)
    return (folder.file("file"), download) if download else None


def prepare_download(
    project: Project, campaign: Campaign, layout: Layout, executor: Machines = HERE
) -> None:
    with project.scratch.folder() as scratch, project.scratch.folder() as draft:
        written = export(campaign, layout, scratch, executor)
        suffix = layout.suffix
        if list(written.files) == [""]:
            written.files[""].rename(draft / "file")
        else:
            with zipfile.ZipFile(draft / "file", "w") as archive:
                for ending, path in written.files.items():
                    _pack(archive, f"{layout.content}{ending}{suffix}", path)
            suffix = ".zip"
        Folder(draft).write(DOWNLOAD, Download(suffix, len(written.files), written.defused))
        with project.locked():
            if not find_download(project, campaign, layout):
                move_into_place(draft, _download_folder(project, campaign, layout).path)


def _pack(archive: zipfile.ZipFile, name: str, path: Path) -> None:
    """Without the file's date, so that the same list gives the same bytes."""
    with path.open("rb") as file, archive.open(name, "w", force_zip64=True) as member:
        shutil.copyfileobj(file, member)


def _download_folder(project: Project, campaign: Campaign, layout: Layout) -> Folder:
    digest = hashlib.sha256(repr((campaign.record.name, layout)).encode()).hexdigest()[:16]
    return Folder(project.work.file(f"{DOWNLOADS}/{digest}"))
