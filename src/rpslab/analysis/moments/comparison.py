"""Fitting by simulated moments, from sessions to tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rpslab.analysis.moments.fit import MomentFit, Task, fit_models, ranked, run_fits
from rpslab.analysis.moments.laws import Effort
from rpslab.analysis.moments.predict import predict_coefficients, prediction_scores
from rpslab.analysis.moments.sample import Sample, study_samples
from rpslab.analysis.moments.surface import COARSE, FINE
from rpslab.analysis.moments.tables import fit_table, moment_table, parameter_table
from rpslab.errors import InputError
from rpslab.models.catalogue import ModelName
from rpslab.study import Study


@dataclass(frozen=True)
class MomentFits:
    #: One for each feedback label and model. Each has its `setting`, which can be planned with.
    fits: list[MomentFit]
    effort: Effort = FINE
    seed: int = 0

    @property
    def samples(self) -> list[Sample]:
        """What was fitted, for each feedback label."""
        return list(dict.fromkeys(fit.sample for fit in self.fits))

    def best(self, count: int = 1) -> list[MomentFit]:
        """So many of each label's fits: those not rejected first, and allowing for their numbers of parameters."""
        order = ranked(self.fits)
        return [fit for sample in self.samples for fit in [f for f in order if f.sample is sample][:count]]

    def not_rejected(self) -> list[MomentFit]:
        """The fits on which a plan may rest, best first."""
        return [fit for fit in ranked(self.fits) if not fit.rejected]

    def held_out(self, count: int = 1) -> "MomentFits":
        """Each label's `best` models, fitted afresh without its middle win payoff or game, and tested on that."""
        chosen = [fit for fit in self.best(count) if fit.sample.middle_game] or self.best()
        wanted = [
            (fit.definition, Task.of(fit.definition, fit.sample, self.effort, self.seed, True))
            for fit in chosen
        ]
        return MomentFits(run_fits(wanted), self.effort, self.seed)

    def table(self) -> pd.DataFrame:
        """Each fit's test and, for a model of one or two parameters, their 95% intervals. Best first."""
        return fit_table(self.fits)

    def parameters(self) -> pd.DataFrame:
        """Every estimate."""
        return parameter_table(self.fits)

    def moments(self) -> pd.DataFrame:
        """Each number that was fitted or held out, beside each model's."""
        return moment_table(self.fits)

    def predictions(self, observed: pd.DataFrame | None = None, studies: int | None = None) -> pd.DataFrame:
        """How near each model comes to the `observed` Tables S2 to S4, by default those that it was given."""
        return prediction_scores(predict_coefficients(self.fits, observed, studies))


def fit_moments(
    data: Study | Sequence[Sample],
    models: Sequence[ModelName] | ModelName | None = None,
    *,
    coarse: bool = False,
    hold_out: bool = False,
    seed: int = 0,
    **where: Any,
) -> MomentFits:
    """Fit `models` to groups' distances, their change over time and Tables S2 to S4, for each feedback label.

    `data` is a `Study` in which people played the field, or `printed_samples()`. The default `models` are the
    paper's six, Nash play, and the other learners that use only what players saw. `coarse` simulates about a
    third as much, and of those others keeps only the satisficers. `hold_out` leaves the middle win payoff or game
    out of the fit, and tests each model on it. `seed`, and `workers`, `scheduler` and `progress` in `where`, are as
    in `mean_distance`. The result has a `table()` of tests, its `parameters()` and its `moments()`.

    >>> import rpslab
    >>> study = rpslab.simulate("rlf2-exp", a=1.1, rounds=50, runs=10, w=0.3)
    >>> fit_moments(study, ["nash", "rlf2-exp"], coarse=True).table()["model"].tolist()
    ['rlf2-exp', 'nash']
    """
    samples: Any = study_samples(data) if isinstance(data, Study) else data
    if not isinstance(samples, list | tuple) or not all(isinstance(each, Sample) for each in samples):
        raise InputError("The first argument is a Study, or rpslab.printed_samples().")
    listed: Any = models if models is None or isinstance(models, list | tuple) else [models]
    effort = COARSE if coarse else FINE
    return MomentFits(fit_models(samples, effort, listed, seed, hold_out, **where), effort, seed)
