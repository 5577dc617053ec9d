"""The invented records of an invented shop that sells outdoor gear. Seeded, so always the same."""

from __future__ import annotations

import csv
import io
import random
from datetime import date, timedelta
from decimal import Decimal
from itertools import product
from typing import Any

from headwater import Incoming

Row = dict[str, Any]

OPENING_DAY = date(2026, 8, 31)

_REGIONS = {"North": 5, "South": 3, "East": 4, "West": 2}
_BUDGET = {
    9: {"North": 110_000, "South": 118_000, "East": 78_000, "West": 38_000},
    10: {"North": 118_000, "South": 84_000, "East": 96_000, "West": 32_000},
}
_PRODUCTS = [
    ("Ridge tent", "Camping", "289.00", "171.50"),
    ("Down sleeping bag", "Camping", "174.50", "98.20"),
    ("Camp stove", "Camping", "64.90", "35.10"),
    ("Trail pack", "Hiking", "119.00", "61.75"),
    ("Walking poles", "Hiking", "54.00", "24.30"),
    ("Head torch", "Hiking", "32.50", "13.80"),
    ("Rain shell", "Clothing", "149.00", "70.40"),
    ("Wool socks", "Clothing", "16.90", "6.15"),
    ("Touring paddle", "Paddling", "139.00", "82.60"),
    ("Dry bag", "Paddling", "27.50", "11.05"),
]
_PLACES = ["Nowhere", "Makebelieve", "Pretend Peak", "Fable Falls", "Sample Creek", "Notreal Bay"]
_TRADES = [
    "Outfitters",
    "Hiking Club",
    "Camps",
    "Guides",
    "Canoe Hire",
    "Scouts",
    "Lodge",
    "School",
]
_TYPO_ORDER = "SO-2041"
_REBATE = Decimal("0.88")
_CENT = Decimal("0.01")


def as_csv(name: str, rows: list[Row]) -> Incoming:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return Incoming(name, text.getvalue().encode())


class Shop:
    def __init__(self) -> None:
        self._random = random.Random(2041)
        self._day = OPENING_DAY
        self._orders: dict[str, Row] = {}
        self.products: list[Row] = [
            {"sku": f"P-{n}", "product": name, "category": kind, "price": price, "cost": cost}
            for n, (name, kind, price, cost) in enumerate(_PRODUCTS, 101)
        ]
        self.customers: list[Row] = []
        for place, trade in product(_PLACES, _TRADES):
            self._add_customer(f"{place} {trade}")

    def budget(self) -> list[Row]:
        return [
            {"month": date(2026, month, 1), "region": region, "budget": f"{amount}.00"}
            for month, regions in _BUDGET.items()
            for region, amount in regions.items()
        ]

    def trade_until(self, last_day: date) -> list[Row]:
        """The orders since the last export, and the earlier ones whose status has moved on."""
        moved = [order for order in self._orders.values() if order["status"] == "open"]
        for order in moved:
            order["status"] = self._random.choices(["paid", "cancelled"], [9, 1])[0]
        new = []
        while self._day < last_day:
            self._day += timedelta(days=1)
            orders_today = self._random.randint(14, 22) // (2 if self._day.weekday() > 4 else 1)
            new += [self._add_order(last_day) for _ in range(orders_today)]
        return moved + new

    def correct_typo(self) -> Row:
        order = self._orders[_TYPO_ORDER]
        order |= {"quantity": order["quantity"] // 10, "amount": order["amount"] / 10}
        return order

    def update_customers(self) -> list[Row]:
        self.customers[3]["region"] = "West" if self.customers[3]["region"] != "West" else "East"
        self.customers[10]["customer"] += " & Sons"
        self._add_customer("Imaginary Expeditions")
        return self.customers

    def restate(self, month: int) -> list[Row]:
        """Takes a rebate off the month's large trade orders."""
        trade = {c["customer_id"] for c in self.customers if c["segment"] == "Trade"}
        restated = [
            order
            for order in self._orders.values()
            if order["order_date"].month == month
            and order["customer_id"] in trade
            and order["amount"] > 2_500
        ]
        for order in restated:
            order["amount"] = (order["amount"] * _REBATE).quantize(_CENT)
        return restated

    def _add_customer(self, name: str) -> None:
        self.customers.append(
            {
                "customer_id": f"C-{len(self.customers) + 1:03}",
                "customer": name,
                "region": self._random.choices(list(_REGIONS), list(_REGIONS.values()))[0],
                "segment": self._random.choice(["Trade", "Club", "Retail"]),
            }
        )

    def _add_order(self, exported_on: date) -> Row:
        order_id = f"SO-{2001 + len(self._orders)}"
        customer, item = self._random.choice(self.customers), self._random.choice(self.products)
        most = {"Trade": 30, "Club": 14, "Retail": 4}[customer["segment"]]
        quantity = self._random.randint(1, most) * (10 if order_id == _TYPO_ORDER else 1)
        self._orders[order_id] = {
            "order_id": order_id,
            "order_date": self._day,
            "customer_id": customer["customer_id"],
            "sku": item["sku"],
            "quantity": quantity,
            "amount": Decimal(item["price"]) * quantity,
            "status": "open" if (exported_on - self._day).days < 3 else "paid",
        }
        return self._orders[order_id]
