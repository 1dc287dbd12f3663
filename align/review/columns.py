"""Figures as a table for the terminal."""

from collections.abc import Mapping


def format_figures(title: str, rows: Mapping[str, Mapping[str, float]], decimals: int = 1) -> str:
    def written(figure: float) -> str:
        return f"{figure:.{decimals}f}" if isinstance(figure, float) else str(figure)

    columns = list(next(iter(rows.values())))
    cells = [[title, *columns]]
    for name, row in rows.items():
        cells.append([name, *(written(row[key]) for key in columns)])
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, values, widths)]) for name, *values in cells)
