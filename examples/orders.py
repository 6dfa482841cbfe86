"""Parses orders, and sums their prices. Each part is an ITT task, so that its memory has a name."""

import json

import ittapi
import numpy

ORDERS = 100_000
Order = dict[str, object]


def parse() -> list[Order]:
    return [json.loads(f'{{"id": {i}, "price": {i % 97}.5, "note": "{i:0200}"}}') for i in range(ORDERS)]


def tabulate(orders: list[Order]) -> numpy.ndarray:
    return numpy.array([order["price"] for order in orders])


def simulate(prices: numpy.ndarray) -> float:
    return sum(float((prices * (1 + step / 1000)).sum()) for step in range(1000))


with ittapi.task("parse", domain="orders"):
    orders = parse()
with ittapi.task("tabulate", domain="orders"):
    prices = tabulate(orders)
with ittapi.task("simulate", domain="orders"):
    print(simulate(prices))
