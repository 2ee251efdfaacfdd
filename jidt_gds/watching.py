"""Whether somebody is there to see how a run goes."""

import sys


def is_shown(show: bool | None = None) -> bool:
    """Unless the user has said, progress appears only in a terminal or a notebook."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules if show is None else show
