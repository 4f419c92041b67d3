"""The one build: run whichever notebooks are stale, bind them, and publish the result.

Each step fills a folder that is named after the fingerprint of its inputs and appears only when the step has
finished. So a step is up to date when its folder exists, and the plots and exhibits that it used are as they were.
Nothing heavy is imported until one is not.
"""

import atexit
import gc
import json
import os
import shutil
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from rpslab.basis import MATCHED_NOTE
from rpslab.errors import InputError
from rpslab.report import fingerprints, neighbours, preloading
from rpslab.report.build import LIBRARY, Build, Step, Subject, read_record
from rpslab.report.ledger import WORK
from rpslab.report.manifest import Manifest, Notebook
from rpslab.report.publish import publish
from rpslab.runtime.files import write_atomically
from rpslab.sessions.locate import PUBLIC_FILES, input_files, prepared_public_studies
from rpslab.words import series

MOST_JOBS = 4  # each kernel holds a few hundred MB, and the long notebooks use all cores themselves
LONG = 4  # seconds
CHAPTERS = "chapters.json"
CONVERTED = "converted"
PRESENTED = "presented.json"


def build_report(
    manifest: Manifest,
    out: Path,
    *,
    name: str = "report",
    study: str = "",
    chapters: Sequence[str] = (),
    settings: Mapping[str, str] | None = None,
    jobs: int | None = None,
) -> Path:
    """Make `name`.html, `name`.pdf, the tables and the figures in `out`, and return the first.

    `chapters` are built instead of the whole manifest. They join those of a report that is already in `out`,
    which are run again only if stale: a report is never cut down, and never mixes old results with new.
    """
    settings = settings or {}
    if study and study not in PUBLIC_FILES:
        study = str(Path(study).expanduser().absolute())
    # Mistakes in the options are reported before anything is written.
    manifest.require(chapters)
    work = out.absolute() / WORK / name
    manifest.only(_wanted(chapters, work)).parameters(settings)
    rests_on = fingerprints.of_inputs(out, study)

    work.mkdir(parents=True, exist_ok=True)
    with FileLock(work.with_suffix(".lock")), _collecting_seldom():
        code = (fingerprints.of_science(), fingerprints.of_environment())
        subject_folder = work / f"study-{fingerprints.of_values(code, study, rests_on['study'])}"
        wanted = manifest.only(_wanted(chapters, work))
        if study and not subject_folder.exists():  # then every notebook is stale
            preloading.start(len(wanted.notebooks))
        subject = _subject(study, subject_folder) if study else None
        build = _plan(wanted, out, work, study, subject, settings, rests_on, code)
        if chapters and not any(step.notebook.name in chapters for step in build.steps):
            if subject and subject.built_to_match:
                raise InputError(
                    f"{study} has no {series(chapters)}. {MATCHED_NOTE} Name another chapter or study."
                )
            if not subject:
                raise InputError(f"Only a study's own report has {series(chapters)}. Name a study.")
            raise InputError(
                f"Only the paper's own report has {series(chapters)}. Leave out the study, or name another chapter."
            )
        bound = work / f"bound-{fingerprints.of_values(build, fingerprints.of_binding(wanted))}"
        if not bound.exists():
            _run_and_bind(build, bound, name, chapters, jobs)

        files = (file for file in bound.rglob("*") if file.is_file())
        made = {file.relative_to(bound).as_posix(): file.read_bytes() for file in files}
        if not any("study" in notebook.inputs for notebook in manifest.notebooks):
            del rests_on["study"]  # the atlas can stand beside any study's results
        publish(out, name, made, rests_on)
        write_atomically(work / CHAPTERS, json.dumps([step.notebook.name for step in build.steps]))
        _tidy(
            work, build, keep={subject_folder, bound, work / CHAPTERS, work / CONVERTED}, whole=not chapters
        )
    return out / f"{name}.html"


def _wanted(chapters: Sequence[str], work: Path) -> set[str] | None:
    """The chapters asked for, and those of the report that the folder holds. None stands for all."""
    if not chapters:
        return None
    if (work / CHAPTERS).exists():
        return {*chapters, *json.loads((work / CHAPTERS).read_bytes())}
    # Version 0.1.0 kept no list, but a finished build left only its own steps.
    steps = work.glob("*/executed.ipynb") if any(work.glob("bound-*")) else ()
    return {*chapters, *(_chapter_of(executed.parent) for executed in steps)}


def _plan(
    manifest: Manifest,
    out: Path,
    work: Path,
    study: str,
    subject: Subject | None,
    settings: Mapping[str, str],
    rests_on: Mapping[str, str],
    code: tuple[str, str],
) -> Build:
    belonging = [notebook for notebook in manifest.notebooks if _belongs(notebook, subject)]
    reads_public = any(
        ("public" in notebook.inputs and (notebook.paper or not study)) or (notebook.each and not study)
        for notebook in belonging
    )
    public = prepared_public_studies() if reads_public else []
    sources = {LIBRARY: rests_on["library"]}
    sources |= {f"Public data: {each}": fingerprints.of_files(input_files(each)) for each in public}
    if study:
        sources["The study's files"] = rests_on["study"]
    inputs = {
        "study": (study, rests_on["study"]),
        "public": [sources[f"Public data: {each}"] for each in public],
    }
    nearby = neighbours.files_near(manifest.folder, out)
    shared = (code, fingerprints.of_neighbours(nearby))

    parameters = manifest.parameters(settings)
    steps = []
    for notebook in belonging:
        data_sets = [] if study else [each for each in notebook.each if each in public]
        for data_set in data_sets or [""]:
            given = parameters[notebook.name] | (
                {"study": data_set or study} if "study" in notebook.inputs else {}
            )
            read = [*map(inputs.get, notebook.inputs), sources.get(f"Public data: {data_set}")]
            key = fingerprints.of_values(shared, fingerprints.of_code(notebook, nearby), given, read)
            steps.append(Step(notebook, given, work / f"{notebook.name}-{key}", data_set))
    return Build(manifest, subject, steps, settings, public, sources)


def _belongs(notebook: Notebook, subject: Subject | None) -> bool:
    if subject is None or subject.original:
        return bool(subject) or not notebook.own
    return not notebook.paper and (notebook.describes or not subject.built_to_match)


def _run_and_bind(build: Build, bound: Path, name: str, asked: Sequence[str], jobs: int | None) -> None:
    presentation = fingerprints.of_presentation()
    stale = [step for step in build.steps if not _is_current(step, presentation)]
    fork = preloading.start(len(stale))
    # JupyterLab brings this optional checker of addresses, which nbformat would spend a second importing and never use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

    from rpslab.report.binding.tools import require_tools

    require_tools()
    if asked and (others := [step.notebook.name for step in stale if step.notebook.name not in asked]):
        print(
            f"The report in this folder has other chapters that are out of date, so they run too: {series(others)}. "
            "For one chapter alone, choose another --out folder.",
            file=sys.stderr,
        )
    _run(stale, jobs, presentation, fork=fork)

    from rpslab.report.binding.bind import bind

    with _filling(bound) as draft:
        bind(build, draft, name, bound.with_name(CONVERTED))


def _is_current(step: Step, presentation: Mapping[str, str]) -> bool:
    used = step.folder / PRESENTED
    return used.exists() and json.loads(used.read_bytes()).items() <= presentation.items()


def _note_presentation(folder: Path, presentation: Mapping[str, str]) -> None:
    """A notebook that opened no chapter has not said what it imported, and so may have used anything."""
    used = read_record(folder).get("modules", presentation)
    write_atomically(
        folder / PRESENTED, json.dumps({name: presentation[name] for name in used if name in presentation})
    )


def _tidy(work: Path, build: Build, keep: set[Path], *, whole: bool) -> None:
    """After a build of some chapters the others' steps stay, so that an interrupted build can still resume."""
    superseded = {"study", "bound", *(step.notebook.name for step in build.steps)}
    for folder in set(work.iterdir()) - keep - {step.folder for step in build.steps}:
        if whole or _chapter_of(folder) in superseded:
            shutil.rmtree(folder, ignore_errors=True)


def _chapter_of(step_folder: Path) -> str:
    return step_folder.name.rpartition("-")[0]


def _subject(study: str, folder: Path) -> Subject:
    """Reading the study here means that a mistake in it is reported before any notebook starts."""
    if not folder.exists():
        from rpslab.sessions.load import load_study
        from rpslab.sessions.reading import cautions

        sessions = load_study(study)
        with _filling(folder) as draft:
            kind = sessions.basis, sessions.original, sessions.built_to_match
            summary = asdict(Subject(sessions.title, *kind, cautions(sessions)))
            (draft / "study.json").write_text(json.dumps(summary), encoding="utf-8")
    subject = Subject(**json.loads((folder / "study.json").read_bytes()))
    for sentence in subject.cautions:
        print(sentence, file=sys.stderr)
    return subject


def _run(steps: list[Step], jobs: int | None, presentation: Mapping[str, str], *, fork: bool) -> None:
    if not steps:
        return
    from rpslab.report.execute import Kernels

    kernels = Kernels(steps[0].folder.with_name("running"), fork=fork)

    def run(step: Step) -> str:
        start = time.perf_counter()
        with _filling(step.folder) as draft:
            kernels.run(step.notebook.path, draft / "executed.ipynb", {**step.parameters, "out": str(draft)})
            _note_presentation(draft, presentation)
        return f"{step.notebook.name}{step.data_set and ' on '}{step.data_set} ({time.perf_counter() - start:.0f} s)"

    pool = ThreadPoolExecutor(most := jobs or MOST_JOBS)
    waiting, running = sorted(steps, key=lambda step: -step.notebook.seconds), dict[Future[str], Step]()

    def start_those_that_fit() -> None:
        while waiting and (jobs or not running or _have_room([*running.values(), waiting[0]])):
            running[pool.submit(run, waiting[0])] = waiting[0]
            del waiting[0]
        kernels.running.write_text(str(min(len(running), most)), encoding="utf-8")

    try:
        start_those_that_fit()
        # While the notebooks run, since afterwards a core would idle.
        import_module("rpslab.report.binding.bind")
        done = 0
        while running:
            # The time limit lets Ctrl-C through on Windows.
            finished, _ = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
            for future in finished:
                done += 1
                del running[future]
                # Written over whatever progress bar another notebook has on this line.
                print(f"\r[{done}/{len(steps)}] {future.result()}".ljust(79), file=sys.stderr, flush=True)
            start_those_that_fit()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        kernels.stop()
        pool.shutdown()
        kernels.running.unlink(missing_ok=True)


def _have_room(steps: Sequence[Step]) -> bool:
    """For one more than the cores, since a notebook often waits. A long one has threads, and counts for more:
    too many at once only push one another out of the processor's cache."""
    return sum(1.5 if step.notebook.seconds >= LONG else 1 for step in steps) <= (os.cpu_count() or 1) + 1


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Nearly all that this process holds is libraries, which Python would search for garbage again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)  # it would do so once more on the way out
    try:
        yield
    finally:
        gc.freeze()  # with the next line, this makes all of it old without a search
        gc.unfreeze()
        gc.set_threshold(*usual)


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    draft = folder.with_name(folder.name + ".unfinished")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    yield draft
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)
