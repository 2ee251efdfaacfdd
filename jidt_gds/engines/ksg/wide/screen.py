"""Ruling out most pairs of member and candidate with bitmaps, but never one under the limit."""

import numpy as np
from numba import uintp

from .. import lanes
from ..compiling import inlined
from ..lanes import bits, both, less, load
from ..layout import Numbers
from .layout import BIN, BINS, BLOCK, BLOCK_LEAVES, Block

_WORDS = BLOCK // 64
_STRIDE = 8


@inlined
def build_screen(block: Block, members: int) -> None:
    """For each column and bin, mark the members that are under their limit from some of the bin."""
    for column in range(len(block.screen)):
        for leaf in range(BLOCK_LEAVES):
            own, limit = load(block.own[leaf], column), load(block.limits, leaf)
            present = (1 << min(max(members - leaf * lanes.WIDTH, 0), lanes.WIDTH)) - 1
            half = lanes.fill(own, BIN // 2)
            centre = half
            for number in range(BINS):
                gap = lanes.subtract(lanes.distance(own, centre), half)
                block.screen[column, number, leaf] = bits(less(gap, limit)) & present
                centre = lanes.add(centre, lanes.fill(own, BIN))


@inlined
def _reached(screen: Numbers, row: Numbers, column: int) -> lanes.Vector:
    return lanes.load_bits(screen, column * BINS + np.int64(np.uint16(row[uintp(column)])) // BIN)


@inlined
def apply_screen(block: Block, given: Numbers, count: int) -> None:
    """List for each member which of the round's `count` candidates pass in every column."""
    screen, words, places = block.screen, block.words, block.places
    columns, kept = given.shape[1], 0
    for slot in range(count):
        row = given[block.candidates[slot]]
        mask = _reached(screen, row, 0)
        column = 1
        while column + _STRIDE <= columns and lanes.nonzero(mask):
            for step in range(_STRIDE):
                mask = both(mask, _reached(screen, row, column + step))
            column += _STRIDE
        if lanes.nonzero(mask):
            for rest in range(column, columns):
                mask = both(mask, _reached(screen, row, rest))
            lanes.store(words[kept:], 0, mask)
            for word in range(_WORDS):
                places[uintp(kept + word)] = slot * _WORDS + word
            kept += _WORDS
    _sort_by_member(block, kept)


@inlined
def _sort_by_member(block: Block, count: int) -> None:
    """Take one bit from every word in each sweep: a loop over a word's bits would mispredict."""
    words, places, passes = block.words, block.places, block.passes
    for member in range(BLOCK):
        passes[member] = 0
    kept = 0
    for i in range(count):
        word = words[i]
        words[uintp(kept)], places[uintp(kept)] = word, places[i]
        kept += word != 0
    while kept:
        count, kept = kept, 0
        for i in range(count):
            word, place = words[i], places[i]
            member = uintp(place % _WORDS * 64 + lanes.lowest_bit(word))
            size = passes[member]
            block.passed[member, size] = place // _WORDS
            passes[member] = size + 1
            word &= word - uintp(1)
            words[uintp(kept)], places[uintp(kept)] = word, place
            kept += word != 0
