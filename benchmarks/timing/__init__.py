"""The measurements of `speed.py`. Each is a function from a `Size` to lines of its table."""
