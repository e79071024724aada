"""Orders that no model has seen, through a real model, with the totals worked out here."""

import random
import string

import pytest
from support.project import EXAMPLES

pytestmark = pytest.mark.live
SMOLLM = "local/HuggingFaceTB/SmolLM2-360M-Instruct"


def check_random_orders(project, model, seed):
    rng = random.Random(seed)
    orders = {
        f"s{n}": (
            f"{rng.choice(string.ascii_uppercase)}-{rng.randint(100, 999)}",
            rng.randint(1, 20),
            rng.randint(100, 9999),
        )
        for n in range(5)
    }
    for name, order in orders.items():
        project.write(f"{name}.txt", "Order code {}; quantity {}; unit price {} cents\n".format(*order))
    project.write("m.json", {"sources": [{"id": name, "path": f"{name}.txt", "description": ""} for name in orders]})
    done = project.spawn(
        "run", EXAMPLES / "orders/summary.yaml", "-i", "manifest=m.json", "--model", model, "--json"
    ).wait(900)
    assert done.output["amount_cents"] == sum(quantity * price for _, quantity, price in orders.values())
    assert {
        each["source_id"]: (each["code"], each["quantity"], each["unit_price_cents"]) for each in done.output["orders"]
    } == orders
    assert done.json["stats"]["input_tokens"] > 0


def test_on_the_embedded_model(project):
    check_random_orders(project, SMOLLM, seed=1)


def test_through_llama_server(project, llama_server):
    project.write("ditto.yaml", f"providers: {{lab: {{base_url: '{llama_server}/v1'}}}}")
    check_random_orders(project, "lab/smol", seed=2)
