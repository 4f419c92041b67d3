from pathlib import Path

import click

from rpslab.cli.report import FOLDER
from rpslab.paths import EXAMPLES


@click.command()
@click.argument("folder", type=FOLDER)
def examples(folder: Path) -> None:
    """Copy the manual's examples to FOLDER: simulated lab files, and a model to edit.

    An edited copy is never overwritten.
    """
    from rpslab.report.publish import copy_folders

    copy_folders(EXAMPLES, folder, "examples")
    click.echo(folder)
