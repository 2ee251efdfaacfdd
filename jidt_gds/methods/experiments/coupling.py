"""How strongly a source drives a target, in each group of trials and in each trial.

The regressors are chosen once, on all rows. Each group then fits its own coefficients, and the
coupling is the correlation of what they leave of the source with what they leave of the future:
the sum of the score test, on a scale that no gain changes.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...embedding import MIN_ROWS
from ...embedding.blocks import Block
from ...graphs import Pair, Parents
from ...prediction.fitted import Prediction
from ...prediction.predictor import Given, Predictor
from ...prediction.regression import Fit, bounded, cosines
from ...prediction.report import with_parent
from ...prediction.score_test import SHAPE, ScoreTest
from ...prediction.scores import Link
from ...prediction.tester import EdgeTester

FEWEST_TRIALS = 3
"""The mean of fewer is as much their own course as a response that they share."""
_CLEAR = 3
"""From this z-score on, a coupling's sign is not in doubt."""


class Couplings(NamedTuple):
    """Each has a column for each pair, and NaN where the rows were too few.

    Attributes:
        fisher: By group, Fisher's transform of the correlation.
        z: By group, its z-score, by the larger of the classical and the sandwich variance.
        freedom: By group, the rows less the regressors.
        trials: By trial, what it adds to its group's `fisher`, as in the jackknife.
    """

    fisher: Floats
    z: Floats
    freedom: Floats
    trials: Floats

    @property
    def nats(self) -> Floats:
        """By group, the Gaussian transfer entropy less its bias."""
        return np.log(np.cosh(self.fisher)) - 0.5 / self.freedom

    def signs(self, subject: Ints) -> Floats:
        """What makes each group's coupling positive, since transfer entropy has no sign.

        An absolute value would favour small groups. So a group whose sign is in doubt takes that
        of the clearest group of its `subject`, or else that of all groups together.
        """
        z = np.nan_to_num(self.z)
        signs = np.tile(np.where(z.sum(axis=0) < 0, -1.0, 1.0), (len(z), 1))
        for each in np.unique(subject):
            own = z[subject == each]
            best = own[np.abs(own).argmax(axis=0), np.arange(own.shape[1])]
            signs[subject == each] = np.where(
                abs(best) > _CLEAR, np.sign(best), signs[subject == each]
            )
        return np.where(np.abs(z) > _CLEAR, np.sign(z), signs)


def couplings(
    predictor: Predictor,
    tester: EdgeTester,
    links: Mapping[Pair, Link],
    parents: list[Parents],
    pools: Ints,
    subject: Ints | None = None,
) -> Couplings:
    """For the pairs of `links`, in their order. Trials of one of `pools` share a mean response.

    With each trial's `subject`, a short lag may replace the link's: that may have been chosen on
    fewer trials, or have cancelled over subjects of unlike polarity.
    """
    recording = predictor.recording
    assert recording.groups is not None
    sizes = [recording.groups.max() + 1] * 3 + [recording.n_trials]
    found = Couplings(*(np.full((size, len(links)), np.nan) for size in sizes))
    batches: dict[tuple[int, Given, bool], dict[int, Link]] = defaultdict(dict)
    for column, ((source, target), link) in enumerate(links.items()):
        if not np.isnan(link.evidence):
            batches[target, link.given, source in parents[target]][column] = link

    def measure(key: tuple[int, Given, bool]) -> None:
        target, given, is_parent = key
        test = ScoreTest(predictor, predictor.predict(target, given))
        for columns in [[each] for each in batches[key]] if is_parent else [list(batches[key])]:
            own = [batches[key][column] for column in columns]
            if is_parent:
                table = _effect(predictor, test.prediction, own[0])
            else:
                nodes, lags = np.array([link.source[:2] for link in own]).T
                lagged = test.table(nodes, [lags])[:, 0]
                table = np.vstack([test.prediction.plain.future, lagged])
            if subject is not None:
                for link, column in zip(own, table[1:], strict=True):
                    blocks = [*map(Block, tester.scores.short_lags)]
                    rivals = np.vstack([column, *test.table(np.array([link.source.node]), blocks)])
                    column[:] = _clearest(
                        rivals, table[0], test, subject[recording.trial[test.rows]]
                    )
            _by_group(predictor, test.prediction, table, is_parent, pools, found, columns)

    list(tester.run(measure, sorted(batches)))
    return found


def _effect(predictor: Predictor, without: Prediction, link: Link) -> Floats:
    """The future, and as one column all that a parent's lags and products add to its prediction.

    For a parent that acts on the spread rather than the mean, the future is the residual's size.
    """
    rows, future, residual = without.rows, without.plain.future, without.plain.residual
    whole = predictor.predict(without.target, with_parent(link.given, link.source))
    effect = predictor.spread(rows, residual)[whole.rows]
    effect = predictor.spread(whole.rows, effect - whole.plain.residual)[rows]
    if link.kind == SHAPE:
        source = predictor.sources.filled(link.source.node, Block(link.source.lag), rows)
        size = np.abs(residual)
        before, after = Fit(size, without.plain.basis), Fit(size, without.plain.basis)
        after.extend([source, bounded(source) ** 2, *cosines(source)], least=2)
        if after.variance / before.variance < whole.plain.variance / without.plain.variance:
            return np.array([size, before.residual - after.residual])
    return np.array([future, effect])


def _clearest(rivals: Floats, future: Floats, test: ScoreTest, subject: Ints) -> Floats:
    """The first rival, unless one is clearly stronger subject by subject, whatever their signs."""
    fit = test.prediction.plain
    left, residual = fit.unexplained(rivals), fit.unexplained(future)
    starts = np.flatnonzero(np.diff(subject, prepend=-1))
    sums, squares = (
        np.array(
            [np.bincount(subject[starts], each) for each in np.add.reduceat(s, starts, axis=1)]
        )
        for s in (left * residual, (left * residual) ** 2)
    )
    strength = (sums**2 / np.maximum(squares, 1e-300)).sum(axis=1)
    strength[0] += _CLEAR**2
    return np.asarray(rivals[np.argmax(strength)])


def _by_group(
    predictor: Predictor,
    prediction: Prediction,
    table: Floats,
    is_parent: bool,
    pools: Ints,
    found: Couplings,
    columns: list[int],
) -> None:
    """Fill in the `columns` of `found`, from a `table` of the future and then each source."""
    recording, rows = predictor.recording, prediction.rows
    assert recording.groups is not None
    trial, width = recording.trial[rows], len(table)
    table = np.vstack([table, prediction.plain.basis[1:]])
    moment = pools[trial] * len(recording.trial) + recording.position[rows]
    spent = _take_out_means(table, np.unique(moment, return_inverse=True)[1])
    for group in np.unique(recording.groups[trial]):
        own = np.flatnonzero(recording.groups[trial] == group)
        if (freedom := len(own) - spent[own].sum() - (len(table) - width) - 2) < MIN_ROWS / 2:
            continue
        part = table[:, own]
        fit = Fit(part[0])
        fit.add(part[width:])
        future, sources = fit.residual, fit.unexplained(part[1:width])
        if is_parent:  # its effect is no outlier, however large
            fit.add(sources)
        future = future - fit.residual + fit.robust_residual()
        lengths = np.linalg.norm(sources, axis=1)
        known = lengths > 1e-9
        future = future / max(float(np.linalg.norm(future)), 1e-150)
        sources /= np.where(known, lengths, np.nan)[:, None]
        scores = sources * future
        correlation = np.clip(scores.sum(axis=1), -1 + 1e-9, 1 - 1e-9)
        found.fisher[group, columns] = np.arctanh(correlation)
        found.freedom[group, columns] = freedom
        variance = np.maximum(len(own) * np.vecdot(scores, scores), 1) / freedom
        found.z[group, columns] = correlation / np.sqrt(variance)
        trials, starts = np.unique(trial[own], return_index=True)
        influence = scores - correlation[:, None] * (sources**2 + future**2) / 2
        sums = np.add.reduceat(influence, starts, axis=1).T
        found.trials[trials[:, None], columns] = len(trials) * sums / (1 - correlation**2)


def _take_out_means(table: Floats, moment: Ints) -> Floats:
    """Centre the rows of each moment in place, and give the degrees of freedom that each spent."""
    counts = np.bincount(moment)[moment]
    spent = (counts >= FEWEST_TRIALS) / counts
    if spent.any():
        for column in table:
            column -= np.bincount(moment, column)[moment] * spent
    return np.asarray(spent)
