"""A sequence a line, as DeepLog and SPMF keep them: a line is an episode."""

import re
from collections.abc import Iterator
from pathlib import Path

from review.core.options import Reading
from review.core.stream import Stream
from review.sources.decoding import LINE_END, decode, read_bytes
from review.sources.text import SPMF, Entry, stream_of_entries


def read(path: Path, reading: Reading) -> Stream:
    text = decode(read_bytes(path), path, reading.encoding)
    lines = {at: line for at, line in enumerate(map(str.strip, LINE_END.split(text)), 1) if line}
    data = {at: line for at, line in lines.items() if not line.startswith(("#", "%", "@"))}
    names = dict(re.findall(r"@ITEM=(\w+)=([^\r\n]*\S)", text))
    marked = sum(bool(re.match(SPMF, line)) for line in data.values())
    if reading.format == "spmf" or names or marked > len(data) / 2:
        episodes = ([*_itemsets(line, at, names)] for at, line in data.items())
    else:  # among words, #tag and @name are symbols like any other
        data = data if re.fullmatch(r"[-\d\s,]+", " ".join(data.values())) else lines
        spaced = sum(bool(re.search(r"[^,\s]\s+[^,\s]", line)) for line in data.values())
        by_commas = sum("," in line for line in data.values()) > spaced
        words = re.compile(r"[^,\s](?:[^,]*[^,\s])?" if by_commas else r"\S+").findall
        episodes = ([(word, at, None) for word in words(line)] for at, line in data.items())
    return stream_of_entries(path, filter(None, episodes))


def _itemsets(line: str, number: int, names: dict[str, str]) -> Iterator[Entry]:
    """Yield each itemset as one symbol, since its items come at once and in no order."""
    line = re.split(r"(?<!\S)-3(?!\S)", line)[-1]  # dimensions, which describe the whole sequence
    itemsets = re.split(r"(?<!\S)-1(?!\S)", re.split(r"(?<!\S)-2(?!\S)", line)[0])
    for itemset in line.split() if itemsets == [line] else itemsets:
        time = re.search(r"<(\d{1,11})>", itemset)
        items = re.sub(r"<\d+>|\[[-\d.]+\]", "", itemset).split()  # without a time or a utility
        if items:
            symbol = " ".join(sorted({names.get(item, item) for item in items}))
            yield symbol, number, int(time[1]) if time else None
