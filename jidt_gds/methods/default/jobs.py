"""The search for equations as jobs of the store, so that checkpoints and executors serve it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...embedding import Embedding, Source, Term
from ...model import terms
from ...model.equations import Equations
from ...model.scan import Worth
from ...model.selection import ALL, Choice
from ...terms import TermStore
from ...terms.jobs import TermEstimator
from .residuals import VALUE, ResidualEmbedding

_FACTORS, _EQUATIONS, _CHOSEN = 3, 3, ALL - 1
_WIDTH = 2 + len(Worth._fields) - 1 + _FACTORS * len(terms.Factor._fields)


class Request(NamedTuple):
    """The arguments of `Equations.choice`."""

    target: int
    sources: Collection[int]
    forced: Mapping[int, int]


@dataclass(frozen=True)
class _Search(TermEstimator):
    needed: float = 0
    reshape: bool = False

    def of_term(self, embedding: Embedding, term: Term) -> Floats:
        assert isinstance(embedding, ResidualEmbedding)
        sources, forced = [s.node for s in term.sources], {s.node: s.lag for s in term.given}
        how = self.needed, self.reshape
        return _as_numbers(embedding.equations.choice(term.target, sources, forced, *how))


def choices(
    equations: Equations,
    store: TermStore,
    requests: Sequence[Request],
    needed: float,
    reshape: bool = False,
) -> list[Choice]:
    if not isinstance(store.embedding, ResidualEmbedding):  # it counts symbols
        return [equations.choice(*each, needed) for each in requests]
    key = f"search at {needed:.9g}" + ", reshaped" * reshape
    search = _Search(key, by_neighbours=False, needed=needed, reshape=reshape)
    asked = [
        Term(
            target,
            tuple(Source(node, 0, VALUE) for node in sorted(sources)),
            tuple(Source(*each, VALUE) for each in sorted(forced.items())),
            search,
        )
        for target, sources, forced in requests
    ]
    return [*map(_from_numbers, store.observed(asked))]


def _as_numbers(choice: Choice) -> Floats:
    """A row for each worth or term: its field of `Choice`, its key, a worth, and its factors."""
    rows: list[tuple[list[float], terms.Term]] = [
        ([field, key, *worth[:-1]], worth.term)
        for field, worths in enumerate([choice.worths, choice.alone, choice.displaced])
        for key, worth in worths.items()
    ]
    for key, equation in {_CHOSEN: choice.terms, **choice.equations}.items():
        rows += [([_EQUATIONS, key, 0, 0, 0], term) for term in [(), *equation]]
    table = np.full((len(rows), _WIDTH), np.nan)
    for numbers, (head, term) in zip(table, rows, strict=True):
        flat = head + [
            n for f in term for n in (f.node, f.lag, terms.SHAPES.index(f.shape), f.size)
        ]
        numbers[: len(flat)] = flat
    return table.ravel()


def _from_numbers(numbers: Floats) -> Choice:
    fields: list[dict] = [{}, {}, {}, {}]
    for field, key, evidence, value, weight, *flat in numbers.reshape(-1, _WIDTH).tolist():
        factors = zip(*[iter(flat)] * len(terms.Factor._fields), strict=True)
        term = tuple(
            terms.Factor(int(n), int(lag), terms.SHAPES[int(s)], size)
            for n, lag, s, size in factors
            if n == n
        )
        if field < _EQUATIONS:
            fields[int(field)][int(key)] = Worth(evidence, value, weight, term)
        else:
            fields[-1].setdefault(int(key), []).extend([term] * bool(term))
    return Choice(fields[-1].pop(_CHOSEN), *fields)
