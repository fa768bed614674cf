"""From data to places on a chart, which are percentages so that it fits any width."""

import math
from dataclasses import dataclass

import numpy as np

from asr.arrays import Array

_MOST_STEPS = 6


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]

    def place(self, values: Array | float) -> Array:
        """Values beyond the ends, infinite ones included, stop there."""
        return np.round(np.clip(100 * (np.asarray(values) - self.low) / (self.high - self.low), 0, 100), 2)

    @property
    def marks(self) -> list[tuple[float, str]]:
        return [(float(self.place(value)), label) for value, label in self.ticks.items()]


def linear_axis(values: Array) -> Axis:
    """Covers the finite values, with ticks at multiples of 1, 2 or 5 times a power of ten."""
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if math.isclose(low, high, abs_tol=1e-300):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    least = (high - low) / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(multiple * power for multiple in (1, 2, 5, 10, 20) if multiple * power >= least)
    margin = 0.03 * (high - low)
    low, high = low - margin, high + margin
    ticks = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
    digits = 6 if max(abs(low), abs(high)) < 1e4 * step else 10
    return Axis(low, high, {tick: f"{tick:.{digits}g}" for tick in ticks})


def log_axis(exponents: Array) -> Axis:
    """For values that are already base-ten logarithms."""
    axis = linear_axis(exponents)
    if axis.high - axis.low > 3:
        ticks = [10.0 ** round(tick) for tick in axis.ticks if tick == round(tick)]
    elif axis.high - axis.low > 1:
        ticks = [m * 10.0**k for k in range(math.floor(axis.low), math.ceil(axis.high)) for m in (1, 2, 5)]
    else:
        ticks = list(linear_axis(10.0 ** np.array([axis.low, axis.high])).ticks)
    inside = [tick for tick in ticks if 10**axis.low <= tick <= 10**axis.high]
    return Axis(axis.low, axis.high, {math.log10(tick): f"{tick:.10g}" for tick in inside})


def category_axis(labels: list[str], most: int) -> Axis:
    """Category i lies at i. Past `most`, only evenly spaced ones are named."""
    stride = -(-len(labels) // most) or 1
    return Axis(-0.5, max(len(labels), 1) - 0.5, {i: labels[i] for i in range(0, len(labels), stride)})
