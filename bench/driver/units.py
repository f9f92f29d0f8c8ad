"""Formats numbers and their units."""

import math

RATIO_UNIT = "x"


def format_number(value: float) -> str:
    """Uses at least three significant digits, and no exponent."""
    if value == 0 or abs(value) >= 99.95:
        return f"{value:,.0f}"
    return f"{value:.{2 - math.floor(math.log10(abs(value)))}f}".rstrip("0").rstrip(".")


def format_quantity(value: float, unit: str) -> str:
    if unit == "ns":
        for unit_name, unit_ns in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
            if abs(value) >= unit_ns * 0.9995:
                return f"{format_number(value / unit_ns)} {unit_name}"
    if unit in ("threads", "tasks", "kernel", "requests/CPU-s"):
        return format_number(value)
    if unit == RATIO_UNIT:
        return format_ratio(value)
    if unit == "%":
        return f"{value:.0f}%"
    return f"{format_number(value)}/s" if unit.endswith("/s") else f"{format_number(value)} {unit}"


def format_ratio(ratio: float) -> str:
    return f"{format_number(ratio)}{RATIO_UNIT}"
