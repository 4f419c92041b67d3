from pathlib import Path

import click

from rpslab.cli.report import FOLDER
from rpslab.paths import NOTEBOOKS


@click.command()
@click.argument("folder", type=FOLDER)
def notebooks(folder: Path) -> None:
    """Copy the notebooks to FOLDER for editing.

    `rpslab report --notebooks FOLDER` then builds from the copies. An edited copy is never overwritten.
    """
    from rpslab.report.publish import copy_folders

    copy_folders([NOTEBOOKS], folder, "notebooks")
    click.echo(folder)
