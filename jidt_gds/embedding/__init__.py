"""Turn series into rows of (source, future, given), the arrays that an engine sees."""
