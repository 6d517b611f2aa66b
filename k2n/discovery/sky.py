"""A discovery on a sky table: the law, the orbits, and the distance if velocities allow."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from k2n.data.sky import SkyTable
from k2n.data.trajectories import KM, NO_UNIT, SECOND, Unit
from k2n.discovery.conclusion import Conclusion, Ranked
from k2n.discovery.findings import Findings
from k2n.discovery.from_orbits import conclude_from_orbits, ranked, spanning
from k2n.discovery.laws import is_newtonian
from k2n.discovery.orbit_laws import OrbitSearch, search_orbits, visited_distances
from k2n.discovery.rounding import UNBOUNDED_ABOVE
from k2n.discovery.typed import Comparison
from k2n.orbits import elements, forecast
from k2n.orbits.fit import OrbitFit, fit_orbits
from k2n.orbits.sky import ANGLE, DRIFT, POSITIONS, SPEED, SkyOffsets, sky_offsets
from k2n.orbits.sky_fit import fit_sky, in_better_frame, in_km_and_s, refit
from k2n.stats.rounding import Measured

if TYPE_CHECKING:
    import pandas as pd

CENTRE = "centre"
CURVE_TERMS = 6
KM_PER_PARSEC, SUN_GM = 3.0856775814913673e13, 1.3271244e11  # As the IAU defines these units.


@dataclass(frozen=True, repr=False)
class SkyDiscovery(Findings):
    """A law of force and the orbits of bodies that were seen on the sky."""

    table: SkyTable
    engine: str
    seed: int
    data: SkyOffsets
    """The table's values, on the clock of the fit."""
    is_physical: bool = False
    """Whether the distance is known, so that the law is in km and s."""
    search: OrbitSearch | None = None
    found: tuple[Conclusion, OrbitFit, list[OrbitFit]] | None = None
    typed: Comparison | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return CENTRE, *self.table.names

    @property
    def conclusion(self) -> Conclusion | None:
        return self.found[0] if self.found else None

    @property
    def fit(self) -> OrbitFit | None:
        """The law's own orbit fit, or that of the best formula if none holds."""
        return self.found[1] if self.found else self.search.ranking[0].fit if self.search else None

    @cached_property
    def distance_pc(self) -> dict[str, Any] | None:
        """The `value` and `sigma` of the distance; None unless the velocities measure it."""
        if not (self.found and self.is_physical and self.table.angle_unit):
            return None
        _, fit, others = self.found
        logs = [each.orbits.nuisance[ANGLE] for each in (fit, *others)]
        value = float(np.exp(-logs[0])) / self.table.angle_unit.size / KM_PER_PARSEC
        share = spanning(fit.sigmas.nuisance[ANGLE], [log - logs[0] for log in logs])
        return Measured(value, value * float(share)).record()

    @cached_property
    def element_records(self) -> dict[str, dict[str, Any]]:
        """For each body, the `value` and `sigma` of each of its `orbits`' elements."""
        if not self.found:
            return {}
        (_, fit, others), records = self.found, {}
        times = np.array([self.input_units[1].size] * 2 + [1.0] * 5)
        for body, name in enumerate(self.table.names, start=1):
            values = elements.seen_elements(fit.orbits, body)
            shifts = [elements.changes(other.orbits, values, body) for other in others]
            sigmas = spanning(elements.element_sigmas(fit, body), shifts) / times
            values /= times
            if not self.has_velocities and values[5] > 180:  # The mirror image fits as well.
                values[5:] = (values[5:] + 180) % 360
            records[name] = {
                element: Measured(value, sigma).record() if np.isfinite(value) else None
                for element, value, sigma in zip(
                    elements.NAMES, values.tolist(), sigmas.tolist(), strict=True
                )
            }
        return records

    @property
    def orbits(self) -> "pd.DataFrame":
        """The `value` and `sigma` of each body's elements, in the table's units and degrees."""
        import pandas as pd

        rows = [
            {"body": name, "element": element} | (record or {})
            for name, records in self.element_records.items()
            for element, record in records.items()
        ]
        table = pd.DataFrame(rows, columns=["body", "element", "value", "sigma"])
        return table.set_index(["body", "element"]).astype(float)

    @property
    def has_velocities(self) -> bool:
        return bool(np.isfinite(self.table.values[:, 2]).any())

    def _ranking(self) -> list[Ranked]:
        return ranked(self.search) if self.search else []

    @cached_property
    def distance_range(self) -> tuple[float, float] | None:
        if self.fit is None:
            return None
        distances = visited_distances(self.fit)
        return float(distances.min()), float(distances.max())

    @cached_property
    def holdout_error(self) -> dict[str, float | None]:
        """On the last tenth of the positions. For this the law is fitted again without them."""
        error, data = np.inf, self.data
        if self.found:
            is_late = data.times >= np.quantile(data.times[data.groups == POSITIONS], 0.9)
            early = fit_orbits(self.found[1].orbits, data.take(~is_late))
            error = early.error_on(data.take(is_late & (data.groups == POSITIONS)))
        return {"network": None, "law": error if error < np.inf else None}

    @property
    def chi_squared(self) -> dict[str, float]:
        return self.fit.chi_squared(self.data) if self.fit else {}

    @property
    def units(self) -> tuple[Unit, Unit]:
        if self.is_physical:
            return KM, SECOND
        return self.table.angle_unit or NO_UNIT, self.table.time_unit or NO_UNIT

    @property
    def input_units(self) -> tuple[Unit, Unit]:
        angle, time = self.table.angle_unit or NO_UNIT, self.table.time_unit or NO_UNIT
        if not (self.is_physical and self.fit):
            return angle._replace(size=1.0), time._replace(size=1.0)
        return angle._replace(size=float(np.exp(-self.fit.orbits.nuisance[ANGLE]))), time

    def _diagnosis(self) -> str:
        return (
            "No orbit round the centre was found that follows these positions. Another body may "
            "pull, the offsets may not be from the centre, or the sightings may be too few for "
            "the number of turns."
        )

    def _forecast(self, conclusion: Conclusion) -> dict[str, Any]:
        stored = forecast.record(conclusion.orbits, self.names, self.input_units)
        return stored | {"frame_epoch": self.data.frame_epoch}

    def _own_fields(self) -> dict[str, Any]:
        return {"distance_pc": self.distance_pc, "orbits": self.element_records, "method": "sky"}

    def _details(self) -> list[str]:
        lines, (length, time) = [], self.input_units
        if self.distance_pc:
            lines.append(f"Distance: {Measured(**self.distance_pc)} pc.")
        if self.conclusion and self.is_physical and is_newtonian(self.law):
            gm = self.conclusion.gm or next(iter(self.conclusion.constants.values()))
            lines.append(f"Mass: {gm.times(1 / SUN_GM)} Suns.")
        for name, records in self.element_records.items():
            if not all(records.values()):
                lines.append(f"{name} is not on a bound orbit.")
                continue
            period, _, axis, e, *_ = (
                Measured(r["value"], r["sigma"] or np.inf) for r in records.values()
            )
            lap, size = f"{period} {time.name}".strip(), f"{axis} {length.name}".strip()
            lines.append(f"{name}: period {lap}, semi-major axis {size}, eccentricity {e}.")
        positions, velocities = np.isfinite(self.table.values[:, 1:]).sum(axis=0)
        return [*lines, f"{positions} positions and {velocities} velocities, {self.engine} engine."]

    def _notes(self) -> list[str]:
        notes = list(self.table.warnings)
        if self.found and self.has_velocities and not self.is_physical:
            notes.append(
                "The velocities do not fix the distance, so the law is in the table's units."
            )
        if self.found and self.found[1].orbits.nuisance[DRIFT].any():
            notes.append("The centre is not at rest at zero, so its offset and drift were fitted.")
        return notes


@threadpool_limits.wrap(limits=1)
@np.errstate(all="ignore")
def discover_on_sky(table: SkyTable, engine: str = "exhaustive", seed: int = 0) -> SkyDiscovery:
    """Find the orbits blindly under a free power, and then choose the law and the frame."""
    data, fits = sky_offsets(table), fit_sky(table, seed)
    if not fits:
        return SkyDiscovery(table, engine, seed, data)
    fits = in_better_frame(fits, data)
    orbits, log_distance = fits[0].orbits, fits[0].sigmas.nuisance[SPEED]
    if is_physical := bool(orbits.nuisance[SPEED] and log_distance < UNBOUNDED_ABOVE):
        assert table.time_unit
        second = table.time_unit.size
        data = sky_offsets(replace(table, times=table.times * second))
        fits = refit([in_km_and_s(fit.orbits, second) for fit in fits], data)
    search = search_orbits(fits, partial(refit, data=data), CURVE_TERMS, engine, seed)
    return concluded(SkyDiscovery(table, engine, seed, data, is_physical, search))


def concluded(result: SkyDiscovery) -> SkyDiscovery:
    """The result with the conclusion from its search, if the best formula holds."""
    if not (result.search and result.search.ranking[0].fit.is_noise):
        return result
    finish = partial(fit_orbits, data=result.data)
    conclusion, fit, others = conclude_from_orbits(result.search, finish)
    # Bodies that are taken to weigh nothing cannot show how the force depends on mass.
    conclusion = conclusion._replace(open_parts=["masses", *conclusion.open_parts])
    return replace(result, found=(conclusion, fit, others))
