"""Usage: plot_costs.py COSTS.tsv TARGET.svg

Draws each cost against the number of rows, with a row of panels for each data set.
"""

import csv
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import EngFormatter, NullFormatter

Line = dict[int, float]


def read(source: Path) -> dict[str, dict[str, dict[str, Line]]]:
    sets: dict[str, dict[str, dict[str, Line]]] = {}
    with source.open(newline="") as file:
        for name, cost, contender, rows, value in csv.reader(file, delimiter="\t"):
            lines = sets.setdefault(name, {}).setdefault(cost, {})
            lines.setdefault(contender.replace("`", ""), {})[int(rows)] = float(value)
    return sets


def main(source: Path, target: Path) -> None:
    sets = read(source)
    columns = max(map(len, sets.values()))
    plt.rcParams["svg.fonttype"] = "none"
    size = (2.8 * columns, 2.8 * len(sets))
    figure, grid = plt.subplots(
        len(sets), columns, figsize=size, layout="constrained", squeeze=False
    )
    for panels, (name, costs) in zip(grid, sets.items(), strict=True):
        for panel, (cost, lines) in zip(panels, costs.items(), strict=True):
            for contender, line in sorted(lines.items()):
                panel.semilogx(list(line), list(line.values()), "o-", label=contender)
            panel.set(title=cost, xlabel=name.capitalize(), xticks=list(line), ylim=(0, None))
            panel.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(target, metadata={"Date": None})
    print(f"The plot is {target}.")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
