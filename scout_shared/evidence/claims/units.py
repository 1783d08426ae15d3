"""Units of measure: what each measures, and its size in that measure's base unit."""

from typing import NamedTuple


class UnitOfMeasure(NamedTuple):
    measure: str
    size: float = 1.0
    zero: float = 0.0


_FAHRENHEIT = 5 / 9
_SPELLINGS: dict[str, dict[float, str]] = {
    "percent": {1: "%|percent|per cent|pct|prozent|pour cent|por ciento"},
    "points": {1: "percentage point|percentage points", 0.01: "basis points"},
    "length": {
        0.001: "mm|millimetre|millimetres|millimeter|millimeters",
        0.01: "cm|centimetre|centimetres|centimeter|centimeters",
        1: "m|metre|metres|meter|meters",
        1000: "km|kilometre|kilometres|kilometer|kilometers",
        0.0254: "inch|inches",
        0.3048: "ft|foot|feet",
        0.9144: "yd|yard|yards",
        1609.344: "mi|mile|miles",
    },
    "area": {1: "square metres|square meters", 1e4: "hectare|hectares", 4046.86: "acre|acres", 0.0929: "square feet"},
    "mass": {
        1e-9: "mcg|μg|microgram|micrograms",
        1e-6: "mg|milligram|milligrams",
        0.001: "g|gram|grams",
        1: "kg|kilo|kilos|kilogram|kilograms",
        1000: "t|tonne|tonnes|ton|tons|tonnen",
        0.02835: "oz|ounce|ounces",
        0.4536: "lb|lbs|pound|pounds",
    },
    "volume": {
        0.001: "ml|millilitre|millilitres|milliliter|milliliters",
        1: "l|litre|litres|liter|liters",
        1000: "cubic metres|cubic meters",
        0.005: "tsp|teaspoon|teaspoons",
        0.015: "tbsp|tablespoon|tablespoons",
        0.24: "cup|cups",
        3.785: "gallon|gallons",
    },
    "time": {
        0.001: "ms|millisecond|milliseconds",
        1: "sec|secs|second|seconds",
        60: "min|mins|minute|minutes",
        3600: "h|hr|hrs|hour|hours",
        86_400: "day|days",
        604_800: "week|weeks",
        2_629_800: "month|months",
        31_557_600: "yr|yrs|year|years",
        315_576_000: "decade|decades",
    },
    "speed": {1: "km/h|kph|kilometres per hour|kilometers per hour", 1.609: "mph|miles per hour", 1.852: "knots"},
    "data": {1e3: "kb|kilobytes", 1e6: "mb|megabytes", 1e9: "gb|gigabytes", 1e12: "tb|terabytes", 1: "byte|bytes"},
    "power": {1: "watt|watts", 1e3: "kw|kilowatts", 1e6: "mw|megawatts", 1e9: "gw|gigawatts"},
    "energy": {1: "kwh", 1e3: "mwh", 1e6: "gwh"},
    "frequency": {1: "hz", 1e3: "khz", 1e6: "mhz", 1e9: "ghz"},
    "temperature": {
        1: "°c|° c|celsius|°celsius|degrees celsius|degrees c|degree c|degrees centigrade",
        _FAHRENHEIT: "°f|° f|f|fahrenheit|°fahrenheit|degrees fahrenheit|degrees f|degree f",
    },
    "degrees": {1: "°|degree|degrees"},
    "dollars": {1: "$|us$|usd|dollar|dollars|us dollars", 0.01: "cents"},
    "euros": {1: "€|eur|euro|euros"},
    "sterling": {1: "£|gbp|pounds sterling"},
    "yen": {1: "¥|jpy|yen"},
    "rupees": {1: "₹|inr|rupees"},
}

UNITS = {
    spelling: UnitOfMeasure(measure, size, zero=32 if size == _FAHRENHEIT else 0)
    for measure, sizes in _SPELLINGS.items()
    for size, spellings in sizes.items()
    for spelling in spellings.split("|")
}

_INTERCHANGEABLE = (
    {UNITS["degrees"], UNITS["celsius"]},
    {UNITS["degrees"], UNITS["fahrenheit"]},
    {UNITS["pounds"], UNITS["£"]},
)


def may_be_the_same(one: UnitOfMeasure, other: UnitOfMeasure) -> bool:
    return one == other or {one, other} in _INTERCHANGEABLE
