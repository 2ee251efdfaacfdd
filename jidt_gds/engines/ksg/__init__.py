"""Exact KSG neighbour counts in vector registers, for many resamplings of the source at once.

A k-d tree on `given` groups the rows into leaves of 32. The rows of a leaf are the *lanes* of a
vector, and every other row is a *candidate*, compared with all 32 at once. Distances are taken
on a 16-bit grid, and the few that the grid cannot decide are taken again in float64.

    lanes -> layout, grid, tree -> sieve -> radius -> close_calls -> counts -> kernel -> schedule

`wide` gives the same counts sooner on long data of many columns, which the tree cannot prune.
`boxes` counts for the second algorithm, after `radius`.

X is the source, Y the future and Z what is given.
"""
