"""The same counts for a `given` of many columns, where a tree prunes little.

There, about one row in a hundred is near a lane in Z, yet most rows are near one lane in 32. So
this kernel lists the near pairs one by one. Bitmaps screen each candidate against a *block* of
512 rows at a cost of one AND per column, and for the pairs that pass, the lanes are columns.
The grid, the limits and the close calls are those of the parent package.

    layout -> screen -> pairs -> kernel
"""
