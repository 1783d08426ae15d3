"""Units of measure: what each measures, and its size in that measure's base unit."""

from typing import NamedTuple


class UnitOfMeasure(NamedTuple):
    measure: str
    size: float = 1.0
    zero: float = 0.0


_FAHRENHEIT = 5 / 9
_SPELLINGS: dict[str, dict[float, str]] = {
    "percent": {1: "%|percent|per cent|pct|prozent|pour cent|por ciento"},
    "points": {1: "percentage points?", 0.01: "basis points"},
    "length": {
        0.001: "mm|millimetres?|millimeters?",
        0.01: "cm|centimetres?|centimeters?",
        1: "m|metres?|meters?",
        1000: "km|kilometres?|kilometers?",
        0.0254: "inch|inches",
        0.3048: "ft|foot|feet",
        0.9144: "yd|yards?",
        1609.344: "mi|miles?",
    },
    "area": {1: "square metres?|square meters?|m2", 1e4: "hectares?", 4046.86: "acres?", 0.0929: "square feet|sq ft"},
    "mass": {
        1e-9: "mcg|μg|micrograms?",
        1e-6: "mg|milligrams?",
        0.001: "g|grams?",
        1: "kg|kilos?|kilograms?",
        1000: "t|tonnes?|tons?|tonnen",
        0.02835: "oz|ounces?",
        0.4536: "lbs?|pounds?",
    },
    "volume": {
        0.001: "ml|millilitres?|milliliters?",
        1: "l|litres?|liters?",
        1000: "cubic metres|cubic meters",
        0.005: "tsp|teaspoons?",
        0.015: "tbsp|tablespoons?",
        0.24: "cups?",
        3.785: "gallons?",
    },
    "time": {
        1e-6: "μs|microseconds?",
        0.001: "ms|milliseconds?",
        1: "secs?|seconds?",
        60: "mins?|minutes?",
        3600: "h|hrs?|hours?",
        86_400: "days?",
        604_800: "weeks?",
        2_629_800: "months?",
        31_557_600: "yrs?|years?",
        315_576_000: "decades?",
    },
    "speed": {1: "km/h|kph|kilometres per hour|kilometers per hour", 1.609: "mph|miles per hour", 1.852: "knots"},
    "data": {1: "bytes?", 1e3: "kb|kilobytes?", 1e6: "mb|megabytes?", 1e9: "gb|gigabytes?", 1e12: "tb|terabytes?"}
    | {
        2**10: "kib",
        2**20: "mib",
        2**30: "gib",
        125: "kbit|kilobits?",
        125e3: "mbit|megabits?",
        125e6: "gbit|gigabits?",
    },
    "data rate": {1e3: "kbps|kbit/s", 1e6: "mbps|mbit/s", 1e9: "gbps|gbit/s", 8e6: "mb/s", 8e9: "gb/s"},
    "power": {0.001: "milliwatts?", 1: "w|watts?", 1e3: "kw|kilowatts?", 1e6: "mw|megawatts?", 1e9: "gw|gigawatts?"},
    "energy": {0.001: "wh|watt-hours?|watt hours?", 1: "kwh|kilowatt-hours?|kilowatt hours?", 1e3: "mwh", 1e6: "gwh"},
    "voltage": {0.001: "mv|millivolts?", 1: "v|volts?", 1e3: "kv|kilovolts?"},
    "current": {0.001: "ma|milliamps?", 1: "amps?|amperes?"},
    "charge": {0.001: "mah", 1: "ah"},
    "frequency": {1: "hz|hertz", 1e3: "khz|kilohertz", 1e6: "mhz|megahertz", 1e9: "ghz|gigahertz"},
    "temperature": {
        1: "°c|° c|celsius|°celsius|degrees celsius|degrees c|degree c|degrees centigrade",
        _FAHRENHEIT: "°f|° f|f|fahrenheit|°fahrenheit|degrees fahrenheit|degrees f|degree f",
    },
    "degrees": {1: "°|degrees?"},
    "dollars": {1: "$|us$|usd|dollars?|us dollars", 0.01: "cents"},
    "euros": {1: "€|eur|euros?"},
    "sterling": {1: "£|gbp|pounds sterling"},
    "yen": {1: "¥|jpy|yen"},
    "rupees": {1: "₹|inr|rupees"},
}

UNITS = {
    spelling: UnitOfMeasure(measure, size, zero=32 if size == _FAHRENHEIT else 0)
    for measure, sizes in _SPELLINGS.items()
    for size, spellings in sizes.items()
    for written in spellings.split("|")
    for spelling in (written.removesuffix("s?"), written.removesuffix("?"))
}

_INTERCHANGEABLE = (
    {UNITS["degrees"], UNITS["celsius"]},
    {UNITS["degrees"], UNITS["fahrenheit"]},
    {UNITS["pounds"], UNITS["£"]},
)


def may_be_the_same(one: UnitOfMeasure, other: UnitOfMeasure) -> bool:
    return one == other or {one, other} in _INTERCHANGEABLE
