"""The three databases."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import psycopg
import pytest

from tests.export.database import Database
from tests.shared import lacking


@pytest.fixture(scope="session")
def postgres():
    """Start a server of our own, on loopback."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    control = shutil.which("pg_ctl", path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if control is None:
        lacking("PostgreSQL")
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It refuses root.
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        if user:
            shutil.chown(folder, user)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()

        def pg_ctl(*arguments):
            command = [control, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        pg_ctl("initdb", "-o", "-U tester -A trust -E UTF8 --no-locale --no-sync")
        pg_ctl(
            "start",
            "-l",
            f"{folder}/log",
            "-o",
            f"-h 127.0.0.1 -p {port} -k {folder} -F -c jit=off",
        )
        try:
            with psycopg.connect(
                host="127.0.0.1", port=port, user="tester", dbname="postgres", autocommit=True
            ) as connection:
                connection.prepare_threshold = None
                yield connection
        finally:
            pg_ctl("stop", "-m", "immediate")


@pytest.fixture(scope="session", params=["sqlite", "duckdb", "postgres"])
def database(request):
    if request.param == "postgres":
        yield Database("postgres", request.getfixturevalue("postgres"))
    else:
        connection = (sqlite3 if request.param == "sqlite" else duckdb).connect(":memory:")
        yield Database(request.param, connection)
        connection.close()
