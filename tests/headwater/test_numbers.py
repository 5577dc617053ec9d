from decimal import Decimal

import pytest

from headwater.numbers import formatted
from headwater.results.metrics import MetricInfo


@pytest.mark.parametrize(
    ("value", "style", "unit", "shown"),
    [
        (Decimal("-1234.5"), "money", "€", "−€1,234.50"),
        (Decimal("0.12345"), "money", "CHF", "CHF 0.12345"),
        (Decimal("1" * 30 + ".01"), "money", "", ",".join(["111"] * 10) + ".01"),
        (2**63 + 1, "number", "kg", "9,223,372,036,854,775,809 kg"),
        (0.99319, "percent", "", "99.3%"),
        (0.00004, "percent", "", "0.0040%"),
        (Decimal("0.125"), "percent", "", "12.5%"),
        (float("inf"), "money", "€", "inf"),
        (None, "money", "€", "No value"),
    ],
)
def test_a_decimal_keeps_its_digits_and_a_float_is_never_rounded_away(value, style, unit, shown):
    assert formatted(value, MetricInfo.model_construct(format=style, unit=unit)) == shown
