"""Read delimited and whitespace text."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pandas as pd
import webencodings

from ..series.messages import spell
from ..series.remarks import holds_text
from ..series.time_axis import noted
from .cells import ERRORS, MISSING, decimal_mark, is_number, is_value, to_numbers
from .layout import Layout, Row, column_labels, find_layout, usual_width
from .monthly import month_of, under_names, under_numbers, under_years
from .options import Options
from .other_files import check_content
from .table import Table

_SAMPLE_ROWS = 600
_ENDS = 20_000
_MOST_UNPACKED = 2**30
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//|```)")
_TOTAL = re.compile(r'[\s",;|]*((grand )?totals?|sum|summe|gesamt|mean|average)\b', re.I)
_PROSE = re.compile(r"the|of|on|by|for|from|with|and|is|this|data|comment|file|.*[:.,]|", re.I)


@dataclass(frozen=True)
class Lines:
    """The lines of a file, with those that hold no cells emptied so that numbers still apply."""

    lines: list[str]
    separator: str

    def rows(self, start: int = 1) -> Iterator[Row]:
        lines = (line for piece in self.lines[start - 1 :] for line in piece.split("\n"))
        if self.separator == " ":
            lines = (line.strip().replace("\t", " ") for line in lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        line = start
        try:
            for cells in reader:
                if cells:
                    yield Row(line, [cell.strip() for cell in cells])
                line = start + reader.line_num
        except csv.Error as error:
            raise ValueError(f"line {line} cannot be split into cells ({error})") from error

    def sample(self) -> list[Row]:
        return list(islice(self.rows(), _SAMPLE_ROWS))


def read_text(path: Path, options: Options) -> Table:
    check_content(content := _content(path))
    text = _decode(content, options.encoding)
    return parse_lines(
        _split(text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, options),
        options,
    )


def _split(text: str, options: Options) -> list[str]:
    """The lines. For speed, the middle of a long file stays in one piece if it has no comments."""
    *head, rest = text.split("\n", _ENDS + options.skip_rows + (options.header or 0))
    middle, *tail = rest.rsplit("\n", _ENDS)
    is_plain = not any(mark[0] in middle and mark in middle for mark in ("#", "%", "//", "`"))
    return [*head, *([middle] if is_plain else middle.split("\n")), *tail]


def parse_lines(raw: list[str], options: Options, unit: str = "line") -> Table:
    """The table in some lines of text. `unit` is what messages call a line."""
    lines = _without_comments(raw, options)
    notes = _drop_closing_rows(lines)
    if not any(lines):
        raise ValueError("there is no data in it")
    source = Lines(lines, options.separator or _find_separator(lines))
    as_nodes = options.axes or any(month_of(n) or str(n).isdigit() for n in options.columns or ())
    as_months = options.time == "auto" and not as_nodes
    if as_months and (monthly := _year_by_month(raw, source, options, unit)):
        return _with_decimal(monthly, source, options)
    layout = find_layout(source.sample(), options, spaced=source.separator == " ")
    if not layout.data:
        raise ValueError("there are column names but no rows of data")
    start = layout.data[0].line
    if layout.names is None and all(re.match(r"\w+ ?=", row.cells[0]) for row in layout.data):
        raise ValueError(
            f"it holds settings, such as {lines[start - 1][:40]!r} in {unit} {start}, not a table; "
            "name the file that holds the series"
        )
    if layout.names is None and options.header is None:
        layout = replace(
            layout,
            names=_names_in_comment(raw[: start - 1], source, layout)
            or _names_with_spaces(source, layout),
        )
        _check_not_one_column(source, layout, options)
    if as_months and (monthly := under_numbers(layout, source.rows(start), unit)):
        return _with_decimal(monthly, source, options)
    spread = Lines(
        [line[:9999].partition("\n")[0] for line in lines[start::99]], source.separator
    ).sample()
    decimal = decimal_mark(
        (row.cells for row in layout.data[:200] + spread), source.separator, options
    )
    notes += [f"Skipped {unit} {row.line}, which holds units." for row in layout.units]

    def place(position: int) -> str:
        return f"{unit} {next(islice(source.rows(start), position, None)).line}"

    frame = _parse_body(source, layout, decimal, options)
    return Table(noted(frame, dict.fromkeys(notes, "")), place, decimal)


def _with_decimal(monthly: Table, source: Lines, options: Options) -> Table:
    rows = monthly.frame.dropna().to_numpy()
    return replace(monthly, decimal=decimal_mark(rows, source.separator, options))


def _drop_closing_rows(lines: list[str]) -> list[str]:
    """Remove a spreadsheet's empty rows and totals from the end, and give a note on each total."""
    notes = []
    while lines:
        total = _TOTAL.match(lines[-1])
        if total and sum(line.startswith(total[0]) for line in lines) == 1 < len(lines):
            notes.append(f"Skipped the closing row {total[1]!r}.")
        elif not re.fullmatch(r"[,;\s]*", lines[-1]):
            break
        lines.pop()
    return notes


def _year_by_month(raw: list[str], source: Lines, options: Options, unit: str) -> Table | None:
    if table := under_years(Lines(source.lines, " ").rows(), unit):
        return table
    head = raw[options.skip_rows :][:_SAMPLE_ROWS]
    for line, text in enumerate(head, options.skip_rows + 1):
        if "jan" not in text.lower():
            continue
        for _, cells in Lines([_uncommented(text)], source.separator).rows():
            if table := under_names(Row(line, cells), source.rows(line + 1), unit):
                return table
    return None


def _content(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as stream:
            content = stream.read(_MOST_UNPACKED + 1)
    except (EOFError, zlib.error) as error:
        raise ValueError(f"it is damaged ({error}); copy or compress it again") from error
    if len(content) > _MOST_UNPACKED:
        raise ValueError("it unpacks to over the limit of 1 GiB; unpack it first")
    return content


def _decode(content: bytes, encoding: str) -> str:
    try:
        codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
        text: str = webencodings.decode(content, codec, errors="strict")[0]
    except LookupError as error:
        raise ValueError(
            f"encoding={encoding!r} is unknown; use a name such as 'cp1252' or 'shift_jis'"
        ) from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not {error.encoding} text; save the file as UTF-8 or name its "
            f"encoding, such as {spell('encoding', 'cp1252')}"
        ) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(
            f"line {line} holds a NUL character; remove it or, if the file is UTF-16, "
            f"pass {spell('encoding', 'utf-16le')}"
        )
    return text


def _without_comments(raw: list[str], options: Options) -> list[str]:
    lines = [
        line if line[:1].isdigit() or (line.strip() and not _COMMENT.match(line)) else ""
        for line in raw
    ]
    lines[: options.skip_rows] = [""] * min(options.skip_rows, len(lines))
    if lines and re.fullmatch("sep=.", lines[0]):
        lines[0] = ""
    if not isinstance(options.header, bool | None) and options.header <= len(lines):
        lines[options.header - 1] = _uncommented(raw[options.header - 1])
    return lines


def _uncommented(line: str) -> str:
    return re.sub(r"^\s*(#+|%+ )", "", line)


def _find_separator(lines: list[str]) -> str:
    head = list(islice(filter(None, lines), _SAMPLE_ROWS))
    body = head[len(head) // 2 :][-30:]
    bare = [re.sub(r'"[^"]*"', "q", line) for line in body]
    words = [word for line in bare for word in line.split()]
    for mark in ";\t|,":
        if 2 * sum(mark in line for line in bare) <= len(bare):
            continue
        if mark == "\t" and _tabs_are_padding(body):
            return " "
        if mark == "," and len(words) > len(bare):
            with_commas = [word for word in words if "," in word]
            if all(re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", word) for word in with_commas):
                return " "
        return mark
    return " "


def _tabs_are_padding(body: list[str]) -> bool:
    """Whether tabs only line up cells that any white space parts."""
    rows = Lines(body, "\t").sample()
    uneven = sum(len(row.cells) != usual_width(rows) for row in rows) > len(rows) / 10
    crowded = any(
        len(words := cell.split()) > 1 and all(is_number(w) and "." in w for w in words)
        for row in rows
        for cell in row.cells
    )
    return (uneven or crowded) and len({len(line.split()) for line in body}) == 1


def _names_in_comment(above: list[str], source: Lines, layout: Layout) -> list[str] | None:
    """Names in the last comment above the data that has words, as numpy.savetxt puts them."""
    last = next((line for line in reversed(above) if re.search(r"[^\W_]", line)), "")
    if not _COMMENT.match(last):
        return None
    for separator in dict.fromkeys([source.separator, ",", " "]):
        for _, names in Lines([_uncommented(last)], separator).rows():
            is_prose = any(_PROSE.fullmatch(name) or is_value(name) for name in names)
            if len(set(names)) == len(names) == layout.width and not is_prose:
                return names
    return None


def _names_with_spaces(source: Lines, layout: Layout) -> list[str] | None:
    """Names above spaced data that only wider gaps part, or that each have a bracketed unit."""
    above = [line for line in source.lines[: layout.data[0].line - 1] if line]
    if source.separator != " " or not above or layout.width < 2:
        return None
    for gap in (r"\s{2,}|\t", r"\s+(?![\s(\[])"):
        names = re.split(gap, above[-1].strip())
        if len(names) == layout.width and not any(n.endswith(":") or is_value(n) for n in names):
            return names
    return None


def _check_not_one_column(source: Lines, layout: Layout, options: Options) -> None:
    """Refuse to read "12,05" under a lone name as the two numbers 12 and 5."""
    if options.separator or source.separator != "," or layout.width != 2 or layout.names:
        return
    lines = [source.lines[row.line - 1].strip() for row in layout.data]
    first = layout.data[0].line
    under_a_name = first > 1 and bool(source.lines[first - 2])
    if all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines) and (
        under_a_name or any(re.search(r",0\d", line) for line in lines)
    ):
        raise ValueError(
            f"line {first}: {lines[0]!r} may be two numbers or one with a decimal comma; pass "
            f"{spell('separator', ',')} for two, or {spell('separator', ';')} for one"
        )


def _parse_body(source: Lines, layout: Layout, decimal: str, options: Options) -> pd.DataFrame:
    start, width = layout.data[0].line, layout.width
    labels = column_labels(layout.names, width)
    as_text = [i for i, label in enumerate(labels) if str(label) in options.labels]
    keys = [i for i in as_text if str(labels[i]) not in map(str, options.categories)]
    _check_widths(iter(layout.data), layout)
    body = "\n".join(source.lines[start - 1 :]).encode()
    frame = None
    with suppress(pd.errors.ParserError):
        frame = pd.read_csv(
            io.BytesIO(body),
            sep=r"\s+" if source.separator == " " else source.separator,
            names=range(width),
            index_col=False,
            dtype=dict.fromkeys(as_text, str) | dict.fromkeys(keys, "category"),
            decimal=decimal,
            skipinitialspace=True,
            keep_default_na=False,
            na_values={
                i: [""] if i in keys else [*MISSING, *options.missing] for i in range(width)
            },
            low_memory=False,
        )
    # pandas pads a short row without a word, so a gap in the last column needs a closer look.
    mark = source.separator.encode()
    if frame is None or (frame[width - 1].hasnans and body.count(mark) != len(frame) * (width - 1)):
        _check_widths(source.rows(start), layout)
    if frame is None:
        raise ValueError("a quotation mark is never closed, or rows end in stray separators")
    for i, column in frame.items():  # so that times and labels may have thousands marks too
        if holds_text(column.dtype) and i not in as_text and is_number(str(column.iloc[-1])):
            numbers = to_numbers(column, decimal, options.thousands)
            frame[i] = numbers if numbers.count() == column.count() else column
    frame = frame.set_axis(pd.Index(labels, dtype=object), axis="columns")
    noted(
        frame,
        {
            f"Cells with {e} count as gaps.": ""
            for e in ERRORS
            if b"#" in body and e.encode() in body
        },
    )
    if frame.iloc[:, -1].isna().all() and str(labels[-1]) not in map(str, options.columns or ()):
        notes = {} if labels[-1] == width - 1 else {labels[-1]: "is empty, and is no node."}
        return noted(frame.iloc[:, :-1], notes)
    return frame


def _check_widths(rows: Iterator[Row], layout: Layout) -> None:
    ends_in_separator = not any(row.cells[layout.width - 1 :] > [""] for row in layout.data)
    least = min(layout.width - ends_in_separator, usual_width(layout.data))
    for line, cells in rows:
        if not least <= len(cells) <= layout.width and any(cells):
            raise ValueError(
                f"line {line} has {len(cells)} values where the others have {layout.width}, "
                f"starting with {cells[0][:40]!r}; correct it or put # before it, or pass "
                f"{spell('separator')} or {spell('skip_rows')}"
            )
