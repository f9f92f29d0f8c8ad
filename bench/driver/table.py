"""Formats a grid of cells as plain text or Markdown. The first row is the header."""

Grid = list[list[str]]


def remove_empty_columns(grid: Grid) -> Grid:
    used_columns = [column for column in range(len(grid[0])) if any(row[column] for row in grid[1:])]
    return [[row[column] for column in used_columns] for row in grid]


def format_text(grid: Grid) -> str:
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    rows = [grid[0], ["-" * width for width in widths], *grid[1:]]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def format_markdown(grid: Grid) -> str:
    rows = [grid[0], ["---"] * len(grid[0]), *grid[1:]]
    return "\n".join("| " + " | ".join(cell.replace("  ", "&emsp;") for cell in row) + " |" for row in rows)
