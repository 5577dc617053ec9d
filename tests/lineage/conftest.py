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
