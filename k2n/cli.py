"""The command line: arguments in, one library call, a summary out.

Libraries load inside the commands, so that `k2n --help` is instant.
"""

import io
import json
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import k2n
from k2n.errors import InputError
from k2n.files import drafting

app = typer.Typer(
    help="From Kepler to Newton: rediscover laws of motion from data.",
    epilog="Exit status: 0 done; 1 no formula fits, or a build failed; 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class EngineName(StrEnum):
    exhaustive = "exhaustive"
    pysr = "pysr"


Engine = Annotated[EngineName, Option(help="The formula search. pysr needs Julia.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, metavar="N", help="Seeds every random choice.")]
Starts = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="A first guess at a constant that you typed."),
]
Folder = Annotated[Path, Option(metavar="DIR", help="Where result.json and report.html go.")]


@app.command()
def discover(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Trajectory or sky tables, or Horizons replies. Default: the solar system."),
    ] = None,
    law: Annotated[
        str | None, Option(metavar="TEXT", help='Fit this one, such as "G*m1*m2/r**n".')
    ] = None,
    start: Starts = None,
    out: Folder = Path("k2n-discover"),
    seed: Seed = 0,
    engine: Engine = EngineName.exhaustive,
    recipe: Annotated[
        str,
        Option(
            metavar="k2n|network|paper",
            help="network trains the paper's graph network in seconds. paper trains it as its "
            "authors did, for hours, and resumes from DIR.",
        ),
    ] = "k2n",
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where a network trains.")] = "cpu",
    max_steps: Annotated[
        int | None, Option(min=1, metavar="N", help="Train a network for this many steps.")
    ] = None,
) -> None:
    """Find the force law and the masses behind trajectories."""
    _check_writable(out)
    result = k2n.discover(
        paths or None,
        law=law,
        start=_start_values(start or []),
        seed=seed,
        engine=engine.value,
        recipe=recipe,
        device=device,
        checkpoint=out / "checkpoint.pt" if recipe == "paper" else None,
        max_steps=max_steps,
    )
    from k2n.discovery.sky import SkyDiscovery
    from k2n.report.discovery import discovery_report
    from k2n.report.sky import sky_report

    report: Any = sky_report if isinstance(result, SkyDiscovery) else discovery_report
    _finish(result, report, out, fits=result.law is not None)


@app.command()
def fit(
    table: Annotated[Path, Argument(help="A table: CSV, TSV, ECSV, .xlsx or Parquet.")],
    target: Annotated[str, Option(metavar="COLUMN", help="The column to explain.")],
    inputs: Annotated[
        str | None, Option(metavar="A,B", help="Default: every other numeric column.")
    ] = None,
    sigma: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The target's error bars, or one number. Default: y_err."),
    ] = None,
    formula: Annotated[
        str | None, Option(metavar="TEXT", help='Fit this one, such as "A*exp(-t/tau)+B".')
    ] = None,
    start: Starts = None,
    operators: Annotated[
        str | None, Option(metavar="LIST", help="Default: +,-,*,/,^,cos,sin,exp,log,sqrt.")
    ] = None,
    augment: Annotated[
        bool, Option("--augment", help="Search a network's samples instead of the rows.")
    ] = False,
    out: Folder = Path("k2n-fit"),
    seed: Seed = 0,
    engine: Engine = EngineName.exhaustive,
) -> None:
    """Find a formula for one column of a table."""
    _check_writable(out)
    result = k2n.fit(
        table,
        target,
        [name.strip() for name in inputs.split(",")] if inputs else None,
        sigma=sigma,
        formula=formula,
        start=_start_values(start or []),
        operators=operators,
        augment=augment,
        seed=seed,
        engine=engine.value,
    )
    from k2n.report.fit import fit_report

    _finish(result, fit_report, out, fits=result.fits)


@app.command()
def ephemeris(
    out: Annotated[Path, Option(metavar="FILE", help="A .csv, .tsv or .parquet file.")],
    start: Annotated[str, Option(metavar="DATE", help="An ISO date, in TDB.")] = "1980-01-01",
    stop: Annotated[str, Option(metavar="DATE", help="The last date, included.")] = "2013-01-01",
    step: Annotated[str, Option(help="A number with s, m, h or d.")] = "30m",
    bodies: Annotated[
        str | None, Option(metavar="A,B", help="Names or Horizons ids. Default: all.")
    ] = None,
    source: Annotated[str, Option(metavar="bundled|horizons")] = "bundled",
) -> None:
    """Write a trajectory table of real bodies."""
    k2n.ephemeris(start, stop, step, bodies, source, out)
    typer.echo(f"Wrote {out}", err=True)


@app.command()
def build(
    chapters: Annotated[list[str] | None, Argument(help="Default: the whole book.")] = None,
    seed: Seed = 0,
    engine: Engine = EngineName.exhaustive,
    data: Annotated[str, Option(metavar="FILE", help="A trajectory table for Part II.")] = "",
    parameter: Annotated[
        list[str] | None,
        Option("--parameter", "-p", metavar="NAME=VALUE", help="For the chapters that have it."),
    ] = None,
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="Chapters side by side. Default: one a core.")
    ] = None,
) -> None:
    """Run the chapters and render the book, in a checkout of k2n."""
    from k2n.publish.build import build as build_book

    if malformed := [text for text in parameter or () if "=" not in text]:
        raise InputError(f"Write the parameter {malformed[0]!r} as NAME=VALUE.")
    parameters = dict(text.split("=", 1) for text in parameter or ())
    passed = build_book(
        chapters or (), seed=seed, engine=engine.value, data=data, parameters=parameters, jobs=jobs
    )
    raise typer.Exit(0 if passed else 1)


def _start_values(texts: list[str]) -> dict[str, float]:
    """Options such as "tau=10" or "A=1,tau=10", as numbers by name."""
    pairs = [pair.partition("=") for text in texts for pair in text.split(",")]
    try:
        return {name.strip(): float(value) for name, _, value in pairs}
    except ValueError:
        raise InputError("Write each start value as NAME=NUMBER, such as tau=10.") from None


def _check_writable(out: Path) -> None:
    """Fail now, not after the work, and without creating a folder for a run that may fail."""
    with drafting(next(folder for folder in (out, *out.absolute().parents) if folder.exists())):
        pass


def _finish(result: Any, report: Callable[[Any], str], out: Path, fits: bool) -> None:
    with drafting(out) as drafts:
        (drafts / "result.json").write_text(json.dumps(result.to_json(), indent=1), "utf-8")
        (drafts / "report.html").write_text(report(result), "utf-8")
    for warning in result.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(result.summary(), err=not fits)
    typer.echo(f"Wrote {out / 'result.json'} and {out / 'report.html'}", err=True)
    raise typer.Exit(0 if fits else 1)


def main() -> None:
    """Run the command, and turn bad input into one message and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A redirected stream may have no θ.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
