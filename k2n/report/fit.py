"""The report of `k2n fit`: the constants, the fit, the front and the data, on one page."""

import numpy as np
import pandas as pd
import sympy
from matplotlib.figure import Figure

from k2n.data.error_bars import split_unit
from k2n.figures.front import plot_front
from k2n.figures.style import BLUE, FAINT, INK, PURPLE, RED, canvas
from k2n.report.page import Section, constants_section, render
from k2n.stats.rounding import EXACT
from k2n.stats.score import TIED_WITHIN
from k2n.tabular.result import Fit

MOST_POINTS = 2000


def _label(name: str) -> str:
    """A column's name for an axis: short, and never read as mathematics."""
    return " ".join(name.split())[:50].replace("$", r"\$")


def plot_fit(fit: Fit) -> Figure:
    """The rows and the formula, with the residuals below.

    They are drawn against the input, or against the formula's value where there are several.
    """
    figure, (axes, below) = canvas(2, height=4.6, sharex=True, height_ratios=(2.4, 1))
    rows, predicted = fit.rows, fit.predict(fit.rows.inputs)
    is_outlier, sigma = fit.measured.is_outlier, fit.measured.sigma
    residuals = (rows.target - predicted) / sigma * (not fit.is_exact)
    (name, x), *others = rows.inputs.items()
    x = predicted if others else x
    shown = np.arange(len(x)) % (1 + len(x) // MOST_POINTS) == 0
    for mask, label, colour, marker in (
        (
            shown & ~is_outlier & ~fit.held_out,
            "searched" if fit.probability else "fitted",
            INK,
            "o",
        ),
        (shown & ~is_outlier & fit.held_out, "held out", BLUE, "D"),
        (is_outlier, "outliers", RED, "X"),
    ):
        if mask.any():
            style = {"ls": "", "marker": marker, "color": colour, "ms": 7 if marker == "X" else 3.5}
            bars = rows.sigma[mask] if fit.dof else None
            axes.errorbar(x[mask], rows.target[mask], bars, label=label, lw=0.8, **style)
            # An outlier is drawn at the edge, or it would flatten the rest.
            edge = 1.3 * np.abs(np.nan_to_num(residuals[~is_outlier])).max()
            below.plot(x[mask], residuals[mask].clip(-edge, edge), **style)
    line = np.quantile(x[np.isfinite(x)], np.linspace(0, 1, 500))
    curve = line if others else fit.predict({name: line})
    axes.set_ylim(axes.get_ylim())  # A pole between two rows must not flatten the picture.
    axes.plot(line, curve, color=PURPLE, lw=1.2, label="formula")
    figure.legend(loc="outside upper center", ncols=4, handletextpad=0.3, columnspacing=1)
    axes.set_ylabel(_label(fit.target))
    if (
        line[0] > 0
        and line[-1] > max(100 * line[0], 5 * np.median(line))
        and fit.front.loss != "absolute"
    ):
        axes.set_xscale("log")
    if rows.target.min() > 0 and rows.target.max() > 100 * rows.target.min():
        axes.set_ylim(rows.target.min() / 2, rows.target.max() * 2)
        axes.set_yscale("log")
    below.axhline(0, color=FAINT, zorder=0)
    below.set(xlabel="the formula's value" if others else _label(name))
    below.set_ylabel("residual ÷ σ")
    return figure


def _without_units(columns: list[str]) -> tuple[dict[sympy.Symbol, sympy.Symbol], list[str]]:
    """Symbols for the columns without their units, and a sentence that gives those."""
    stems = [split_unit(name)[0] for name in columns]
    bare = {
        name: split_unit(name)
        for name, stem in zip(columns, stems, strict=True)
        if stem and stems.count(stem) == 1 and split_unit(name)[1]
    }
    symbols = {sympy.Symbol(name): sympy.Symbol(stem) for name, (stem, _) in bare.items()}
    units = ", ".join(f"{stem} in {unit}" for stem, unit in bare.values())
    return symbols, [f"With {units}."] * bool(bare)


def fit_report(fit: Fit) -> str:
    """The result of `k2n.fit` as an HTML page that needs no other file."""
    columns = pd.DataFrame({fit.target: fit.rows.target, **fit.rows.inputs})
    ranges = columns.agg(["min", "median", "max"]).T.reset_index(names="column")
    symbols, units = _without_units([*columns, *fit.constants.index])
    front = pd.DataFrame(
        {
            "size": entry.size,
            "": ("yours" if fit.discovered else "chosen") * (entry is fit.front.chosen),
            "RMS error": f"{entry.error:.3g}"
            if entry.error > EXACT * fit.errors.constant
            else "exact",
            "formula": entry.formula.xreplace(symbols),
        }
        for entry in fit.front.entries
    )
    target = sympy.Symbol(fit.target).xreplace(symbols)
    equation, template = (
        sympy.Eq(target, side.xreplace(symbols), evaluate=False)
        for side in (fit.formula, fit.template)
    )
    has_constants = (fit.fits or fit.discovered) and len(fit.constants)
    sections = (
        [constants_section(template, fit.constants, fit.correlations)] if has_constants else []
    )
    if rival := fit.discovered:
        rows = [("yours", fit.score, fit.formula), ("search", rival.score, rival.model.formula)]
        sections.append(
            Section(
                "Against the search",
                "The score is a description length in nats. Less is better, and a difference "
                f"under {TIED_WITHIN:g} is a tie.",
                table=pd.DataFrame(
                    [(name, f"{score:.1f}", form.xreplace(symbols)) for name, score, form in rows],
                    columns=["", "score", "formula"],
                ),
            )
        )
    sections += [
        Section(
            "Fit",
            "The residuals of a good formula show no pattern, and are alike for held-out rows.",
            plot_fit(fit),
            "The rows as dots and the formula as a line, with a panel of residuals below.",
        ),
        Section(
            "Front",
            "The best formula of each size, with errors from fits without the held-out rows. The "
            "bars give the gain in log error for each unit of size. The choice also counts the "
            "digits of the constants.",
            plot_front(fit.front, typeset=False),
            "The error of the best formula of each size, with its score and the chosen one ringed.",
            front,
        ),
        Section(
            "Data",
            f"{len(fit.rows.target):,} rows. Outside these ranges the formula is untested.",
            table=ranges,
        ),
    ]
    title = f"A formula for {fit.target}" if fit.fits else f"No formula fits {fit.target}"
    if fit.discovered:
        title = f"Your formula {'for' if fit.fits else 'does not fit'} {fit.target}"
    if fit.is_likely:
        summary = [*units, *filter(None, [fit.message]), *fit.quality()]
        return render(title, summary, fit.warnings, sections, equation)
    # The doubt leads, and the formula gets no headline.
    best = Section("The best that was found", " ".join(units + fit.quality()), formula=equation)
    return render(title, [fit.message], fit.warnings, [best, *sections])
