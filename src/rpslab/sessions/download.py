"""Getting the originals of the public data sets."""

from pathlib import Path

from rpslab.errors import InputError
from rpslab.paths import public_data_folder
from rpslab.runtime.download import download
from rpslab.runtime.files import write_atomically
from rpslab.sessions.locate import PUBLIC_FILES
from rpslab.sessions.public import is_genuine, public_content


def obtain(name: str, folder: Path | None = None) -> None:
    """Put a data set's file in its place, from `folder` or else from its authors, unless it is there already."""
    file = PUBLIC_FILES[name]
    target = public_data_folder() / file.name
    if target.is_file():
        public_content(name)  # refuses any other file
        return
    if folder is None:
        cure = "Try again, or save the file by other means and run `rpslab data --from FOLDER`."
        write_atomically(target, download(file.url, file.checksums[0], cure))
        return
    source = folder / file.name
    if not source.is_file():
        raise InputError(f"{source} is absent. Put it there; its address is {file.url}")
    if not is_genuine(name, content := source.read_bytes()):
        raise InputError(
            f"{source} is not the file of {name}: its SHA-256 differs. Get it again from {file.url}"
        )
    write_atomically(target, content)
