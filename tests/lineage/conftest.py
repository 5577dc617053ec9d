import pytest


@pytest.fixture
def build(ws):
    """Defines a built dataset of `ws`."""

    def define(name, sql, **fields):
        return ws.define({"kind": "dataset", "name": name, "sql": sql, **fields})

    return define


@pytest.fixture
def orders(load):
    text = "id,customer,amount,status\n1,a,10.00,paid\n2,a,5.50,void\n3,b,7.25,paid\n"
    return load("orders", text, key=["id"])


@pytest.fixture
def metric(ws):
    """Defines a metric of `ws`, and approves it."""

    def define(name, expression, approve=True, **fields):
        return ws.define(
            {"kind": "metric", "name": name, "expression": expression, **fields}, approve
        )

    return define


@pytest.fixture
def shop(ws, load, metric):
    """Orders, one of them by an unknown customer, and a budget that only partly matches them."""
    load("customers", "customer,segment\na,Trade\nb,Club\nc,Club\n", key=["customer"])
    orders = (
        "id,customer,region,placed,amount\n1,a,N,2026-09-30,10.00\n2,a,N,2026-10-01,5.50\n"
        "3,b,S,2026-10-02,7.25\n4,z,S,2026-10-03,1.00\n"
    )
    load("orders", orders, key=["id"])
    load("budget", "month,region,target\n2026-09-01,N,12.00\n2026-10-01,W,3.00\n")
    points_at = [{"columns": ["customer"], "dataset": "customers"}]
    ws.define({"kind": "dataset", "name": "orders", "points_at": points_at})
    metric("revenue", "sum(amount)", dataset="orders", date="placed")
    metric("n", "count(*)", dataset="orders", date="placed")
    metric("planned", "sum(target)", dataset="budget", date="month")
