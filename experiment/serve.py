"""Start oTree for real use: production mode, the database on disk, and a password unless on loopback.

`otree devserver` holds its database in memory, so a crash would lose the session.
"""

import argparse
import gc
import logging
import os
import sys
from getpass import getpass
from ipaddress import ip_address
from pathlib import Path

SHORTEST_PASSWORD = 8


def main() -> None:
    parser = argparse.ArgumentParser(description="Start the Rock-Paper-Scissors experiment.")
    parser.add_argument("--address", type=ip_address, default="127.0.0.1", help="0.0.0.0 lets others connect")
    parser.add_argument("--port", type=int, default=8000)
    options = parser.parse_args()
    password = os.environ.get("OTREE_ADMIN_PASSWORD", "")
    if not options.address.is_loopback and not password and sys.stdin.isatty():
        password = os.environ["OTREE_ADMIN_PASSWORD"] = getpass(
            f"Choose a password for admin, of at least {SHORTEST_PASSWORD} characters: "
        )
    if not options.address.is_loopback and len(password) < SHORTEST_PASSWORD:
        parser.error(
            f"others can reach {options.address}, and the admin pages show every move. "
            f"Give a password of at least {SHORTEST_PASSWORD} characters, when asked or as OTREE_ADMIN_PASSWORD."
        )

    # oTree reads its folder and its mode as it is imported.
    os.chdir(Path(__file__).parent)
    os.environ["OTREE_PRODUCTION"] = "1"
    from otree.main import setup

    setup()
    from otree.cli.prodserver1of2 import run_asgi_server
    from otree.database import sqlite_disk_conn, version_for_pragma

    import classroom

    classroom.install()
    # Collecting garbage holds up a period by 0.1 s, so it skips oTree itself and is done seldom.
    gc.freeze()
    gc.set_threshold(100_000)
    # The teacher's pages ask for news every second.
    logging.getLogger("uvicorn.access").disabled = True
    # oTree's other commands tell the user to delete a database that lacks this stamp.
    sqlite_disk_conn.execute(f"PRAGMA user_version = {version_for_pragma()}")
    # Every answer waits for its commit, and with a write-ahead log that is one write to the disk.
    sqlite_disk_conn.execute("PRAGMA journal_mode = WAL")
    access = "log in as admin" if password else "no password, so for trying out on this computer only"
    print(f"Admin pages: http://localhost:{options.port}/ ({access})")
    print("Participants: the same server, at /room/lab", flush=True)
    run_asgi_server(str(options.address), options.port)
    sqlite_disk_conn.close()  # folds the log into db.sqlite3


if __name__ == "__main__":
    main()
