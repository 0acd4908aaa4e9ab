"""A page's text in 64 bytes, from which the number of word pairs that two pages differ in can be told.

Shares will not do: two short pages under one large template are 99% alike. So the fingerprint holds an
odd sketch, in which each distinct word pair flips one bit, and the bits that differ count the pairs that do.
"""

import math
import re
import struct
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from classify.text.terms import Zone
from classify.text.tokens import Tokens

FEWEST_WORDS = 8
SIZE = 64

_FORMAT = struct.Struct("<QQQII32s")
_SKETCH_BITS = 256
_NEAR_PAIRS = 10  # changing one word changes four pairs
_NEAR_SHARE = 0.03
_SIMILAR_PAIRS = 120
_SIMILAR_SHARE = 0.25

_MIX = np.uint64(0x9E3779B97F4A7C15)
_SLOT_SHIFT = np.uint64(44)
_MOST_DATES = 8  # with more, dates are the page's substance
_MOST_RUNS = 40
_LONGEST_DATE = 12  # tokens; a longer run is a table
_CALENDAR_WORDS = """
    january february march april may june july august september october november december jan feb mar apr jun jul aug
    sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun am pm utc
    gmt ago seconds minutes hours days januar februar märz mai juni juli oktober dezember janvier février mars avril
    juin juillet août septembre octobre novembre décembre enero febrero marzo abril mayo junio julio agosto septiembre
    octubre noviembre diciembre января февраля марта апреля мая июня июля августа сентября октября ноября декабря
    年 月 日
"""
_DATE = re.compile(
    r"\d\W+[^\W\d]|[^\W\d]\W+\d|\d[年月日]|\d{4}[-/.]\d\d?[-/.]\d|\d[-.]\d\d?[-.]\d{4}|\d/\d\d?/\d\d|\d:\d\d"
)


class Fingerprint(NamedTuple):
    text: int
    """A hash of the words in order, less dates."""
    low: int
    high: int
    """The title with the lowest, and with the highest, hash of a pair: near duplicates nearly always share one."""
    title: int
    pairs: int
    sketch: bytes


def unpack(packed: bytes) -> Fingerprint:
    return Fingerprint._make(_FORMAT.unpack(packed))


@cache
def _calendar_slots() -> NDArray[np.bool_]:
    slots = np.zeros(2 ** (64 - int(_SLOT_SHIFT)), np.bool_)
    slots[Tokens.of(_CALENDAR_WORDS).hashes >> _SLOT_SHIFT] = True
    return slots


def _undated(tokens: Tokens) -> NDArray[np.bool_]:
    """False for the tokens of dates and times: runs of numbers and calendar words."""
    dated = np.zeros(len(tokens) + 2, np.bool_)
    dated[1:-1] = _calendar_slots().take((tokens.hashes >> _SLOT_SHIFT).view(np.int64))
    dated[1:-1] |= tokens.codes.take(tokens.starts) - np.uint32(ord("0")) < 10
    edges = (dated[1:] != dated[:-1]).nonzero()[0]
    firsts, ends = edges[::2], edges[1::2]
    runs = (ends - firsts > 1).nonzero()[0]
    kept = np.ones(len(tokens), np.bool_)
    if 0 < len(runs) <= _MOST_RUNS:
        firsts, ends = firsts[runs], ends[runs]
        spans = zip(firsts.tolist(), ends.tolist(), tokens.starts[firsts], tokens.ends[ends - 1], strict=True)
        dates = [(first, end) for first, end, start, stop in spans if _DATE.search(tokens.text, start, stop)]
        if len(dates) <= _MOST_DATES:
            for first, end in dates:
                kept[first:end] = end - first > _LONGEST_DATE
    return kept


def fingerprint(tokens: Tokens, content: NDArray[np.intp], zones: NDArray[np.uint16]) -> bytes:
    """Of the tokens that `content` indexes; empty if they are too few to tell pages apart."""
    if len(content) < FEWEST_WORDS:
        return b""
    kept = _undated(tokens)
    words = tokens.hashes.take(content[kept.take(content)])
    if len(words) < 2:
        return b""
    head = slice(content[0])
    title = xxh3_64_intdigest(tokens.hashes[head][kept[head] & (zones[head] == int(Zone.TITLE))].tobytes())
    pairs = (((words[:-1] >> np.uint64(1)) + words[1:]) * _MIX >> np.uint64(32)).astype(np.uint32)
    pairs.sort()
    pairs = np.append(pairs[:-1][pairs[1:] != pairs[:-1]], pairs[-1])
    sketch = np.packbits(np.bincount(pairs.astype(np.uint8), minlength=_SKETCH_BITS) & 1).tobytes()
    text = xxh3_64_intdigest(words.tobytes())
    return _FORMAT.pack(text, title ^ int(pairs[0]), title ^ int(pairs[-1]), title >> 32, len(pairs), sketch)


def _distance(a: Fingerprint, b: Fingerprint) -> float:
    """About how many word pairs only one of the two has; infinite beyond what the sketch can count."""
    flipped = (int.from_bytes(a.sketch) ^ int.from_bytes(b.sketch)).bit_count()
    if flipped >= 0.4 * _SKETCH_BITS:
        return math.inf
    return max(-_SKETCH_BITS / 2 * math.log(1 - 2 * flipped / _SKETCH_BITS), abs(a.pairs - b.pairs))


def duplicate(a: Fingerprint, b: Fingerprint) -> bool:
    """The same words but for dates; or the same title, and all but a word or two."""
    if a.text == b.text:
        return True
    return a.title == b.title and _distance(a, b) <= min(_NEAR_PAIRS, _NEAR_SHARE * a.pairs)


def similar(a: bytes, b: bytes) -> bool:
    """Whether two pages are alike enough to believe one that names the other as its canonical."""
    if not a or not b:
        return False
    first, second = unpack(a), unpack(b)
    if first.text == second.text:
        return True
    if first.title != second.title:  # sites often name their home page, or page 1, as the canonical of every page
        return _distance(first, second) <= min(_NEAR_PAIRS, _SIMILAR_SHARE * first.pairs)
    return _distance(first, second) <= min(_SIMILAR_PAIRS, _SIMILAR_SHARE * (first.pairs + second.pairs))


def nearly_same(a: bytes, b: bytes) -> bool:
    """Whether two pages differ in a few words at most, whatever their titles."""
    if not a or not b:
        return False
    first, second = unpack(a), unpack(b)
    return _distance(first, second) <= min(2 * _NEAR_PAIRS, first.pairs / 2)
