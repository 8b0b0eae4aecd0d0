"""Timings as rows of a CSV file and as Markdown tables."""

import csv
import math
from pathlib import Path


def significant(number):
    """Three digits, and no exponent."""
    return f"{number:.{max(0, 2 - math.floor(math.log10(number)))}f}" if number else "0"


def record(name, keys, rows):
    """Add rows to benchmarks/NAME.csv. One with the same values of `keys` is replaced."""
    path = Path(__file__).with_name(f"{name}.csv")
    earlier = list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []
    merged = {}
    for row in earlier + rows:
        merged.setdefault(tuple(str(row[key]) for key in keys), {}).update(row)
    with path.open("w", newline="") as file:
        columns = dict.fromkeys(column for row in merged.values() for column in row)
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(merged.values())


def print_table(title, headings, rows):
    print(f"\n### {title}\n")
    for cells in (headings, ["---"] + ["---:"] * (len(headings) - 1), *rows):
        print("| " + " | ".join(cells) + " |", flush=True)
