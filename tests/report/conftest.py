"""Real SQL engines, each of which runs an expression over a table of customers."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import pytest


class Embedded:
    def __init__(self, dialect, connect, error):
        self.dialect, self.connect, self.error = dialect, connect, error

    def select(self, columns, rows, expression):
        with closing(self.connect()) as database:
            for statement in _table(columns, rows):
                database.execute(statement)
            return [answer for (answer,) in database.execute(_query(expression)).fetchall()]


class Postgres:
    """A server of its own, which listens only on a socket in its private folder."""

    dialect, error = "postgres", subprocess.CalledProcessError

    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)

    def start(self):
        self._run("initdb", "-D", "data", "-U", "tests", "-A", "trust", "-E", "UTF8", "-N")
        options = f"-c listen_addresses='' -k {self.folder} -F"
        self._run("pg_ctl", "-D", "data", "-o", options, "-l", "log", "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "stop")

    def select(self, columns, rows, expression):
        script = ";\n".join([*_table(columns, rows), _query(expression)])
        options = "-X", "-qAt", "-v", "ON_ERROR_STOP=1", "-U", "tests", "-d", "postgres"
        lines = self._run("psql", "-h", self.folder, *options, text=script).splitlines()
        return [line or None for line in lines]

    def _run(self, program, *arguments, text=""):
        return subprocess.run(
            [self.programs / program, *arguments],
            input=text,
            encoding="utf-8",
            capture_output=True,
            check=True,
            cwd=self.folder,
            user=self.user,
            env={"PATH": os.environ["PATH"], "LC_ALL": "C", "PGCLIENTENCODING": "UTF8"},
        ).stdout


def _table(columns, rows):
    """`columns` maps names to SQL types."""

    def cell(value):
        if isinstance(value, float):
            return f"CAST('{value}' AS DOUBLE PRECISION)"
        return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"

    declared = ", ".join('"{}" {}'.format(n.replace('"', '""'), t) for n, t in columns.items())
    values = ", ".join(f"({n}, {', '.join(map(cell, row))})" for n, row in enumerate(rows))
    return [
        f"CREATE TEMPORARY TABLE customers (place INTEGER, {declared})",
        f"INSERT INTO customers VALUES {values}",
    ]


def _query(expression):
    return f"SELECT {expression} FROM customers ORDER BY place"


@pytest.fixture(scope="session")
def postgres():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    if os.name != "posix" or found[0] is None:
        pytest.skip("PostgreSQL's server programs are not installed, or need a Unix socket")
    # Not under pytest's folder, which only its owner may enter and is too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(found[0]).resolve().parent, folder)
        server.start()
        yield server
        server.stop()


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def engine(request):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    if request.param == "sqlite":
        return Embedded("sqlite", lambda: sqlite3.connect(":memory:"), sqlite3.Error)
    return Embedded("duckdb", duckdb.connect, duckdb.Error)
