"""A small run, and ways to watch it, for the tests of checkpoints and executors."""

import numpy as np

import jidt_gds
from jidt_gds.result.storage import encode
from jidt_gds.terms import Calculator


def chain(n_samples=200, n_nodes=3, seed=0):
    x = np.random.default_rng(seed).standard_normal((n_samples, n_nodes))
    for node in range(1, n_nodes):
        x[1:, node] += x[:-1, node - 1]
    return x


def learned(data=None, learner=None, **options):
    """The bytes that the result would be saved as."""
    data = chain() if data is None else data
    options = {"engine": "numba", "max_lag": 1, **options}
    return encode((learner or jidt_gds.learn_structure)(data, **options))


def watch_jobs(monkeypatch, before=lambda jobs: None):
    """A list that gathers each job that this process computes."""
    jobs, compute = [], Calculator.__call__

    def watched(self, job, run):
        before(jobs)
        jobs.append(job)
        return compute(self, job, run)

    monkeypatch.setattr(Calculator, "__call__", watched)
    return jobs
