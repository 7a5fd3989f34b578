"""Windows' documented rules for files, enforced on other systems while a variable is set.

- A file that is open or mapped cannot be deleted, renamed or replaced.
- A folder that holds such a file cannot be renamed.
- `rename` never overwrites, and nothing overwrites a folder.
- filelock deletes a lock file as it lets go, unless someone else has it open.

The variable holds the ID of a process. Its files count, and those of all its descendants.
"""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock

VARIABLE = "WINDOWS_RULES_FOR"
_unlink, _rename, _replace, _release = os.unlink, os.rename, os.replace, FileLock._release


def install(assign=setattr):
    assign(os, "unlink", unlink)
    assign(os, "remove", unlink)
    assign(os, "rename", rename)
    assign(os, "replace", replace)
    assign(FileLock, "_release", release)


def unlink(path, *, dir_fd=None):
    _refuse_if_held(path, dir_fd)
    _unlink(path, dir_fd=dir_fd)


def rename(source, destination):
    if os.path.lexists(destination):
        raise FileExistsError(errno.EEXIST, "The file already exists", os.fspath(destination))
    _refuse_if_held(source)
    _rename(source, destination)


def replace(source, destination):
    if Path(destination).is_dir():
        raise _denied(destination)
    _refuse_if_held(source)
    _refuse_if_held(destination)
    _replace(source, destination)


def release(lock):
    """Deleted while it is still held, so that the next owner is sure to make a new file."""
    path = os.path.realpath(lock.lock_file)
    if _open_files().count(path) == 1:
        with suppress(FileNotFoundError):
            _unlink(path)
    _release(lock)


def _refuse_if_held(path, dir_fd=None):
    try:
        status = os.stat(path, dir_fd=dir_fd, follow_symlinks=False)
    except FileNotFoundError:
        return
    inside = os.path.realpath(path) + os.sep if dir_fd is None else None
    for held in {*_open_files(), *_mapped_files()}:
        with suppress(FileNotFoundError):
            # By identity, since a file is in use under all of its hard links.
            if (inside and held.startswith(inside)) or os.path.samestat(status, Path(held).stat()):
                raise _denied(path)


def _denied(path):
    return PermissionError(errno.EACCES, "The file is being used", os.fspath(path))


def _processes():
    root = psutil.Process(int(os.environ[VARIABLE]))
    return [root, *root.children(recursive=True)]


def _open_files():
    paths = []
    for process in _processes():
        with suppress(psutil.Error, OSError):
            paths += [file.path for file in process.open_files()]
    return paths


def _mapped_files():
    """Only Linux lists these. Libraries are left out, being many and never moved."""
    paths = set()
    for process in _processes() if sys.platform == "linux" else ():
        with suppress(OSError):
            lines = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
            paths |= {line[line.index("/") :] for line in lines if "/" in line}
    return {path for path in paths if ".so" not in path}
