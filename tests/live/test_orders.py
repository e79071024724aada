"""Orders that no model has seen, through a real model, with the totals worked out here."""

import random
import string
from collections import Counter, defaultdict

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


def test_the_larger_model_gets_only_the_orders_that_fail_their_check(project):
    rng = random.Random(3)
    wordings = [
        "Order code {0}; quantity {1}; unit price {2} cents",
        "Please send {1} of {0} at {2} cents each",
        "Quantity {1}; unit price {2} cents; order code {0}",
    ]
    orders = [
        (f"{rng.choice(string.ascii_uppercase)}-{rng.randint(100, 999)}", rng.randint(1, 20), rng.randint(100, 9999))
        for _ in range(12)
    ]
    project.write("in.txt", "".join(wordings[n % 3].format(*order) + "\n" for n, order in enumerate(orders)))
    done = project.start((EXAMPLES / "orders/escalating.yaml").read_text(), "-i", "orders=in.txt").wait(900)
    asked = defaultdict(list)
    for event in project.events("effect_finished"):
        asked[event["task"]].append(event["result"]["model"])
    failed_check = {each["task"] for each in done.json["escalations"]}
    assert 0 < len(failed_check) < len(orders)
    assert {task for task, models in asked.items() if SMOLLM in models} == failed_check
    assert {models[0] for models in asked.values()} == {SMOLLM.replace("360M", "135M")}
    results = done.json["tasks"]["orders"]["results"]
    for order, result in zip(orders, results, strict=True):
        assert (
            result["error"] or tuple(result["output"][key] for key in ("code", "quantity", "unit_price_cents")) == order
        )
    assert SMOLLM in done.json["answered_by"].values()
    print(Counter(done.json["answered_by"].values()), f"{len(failed_check)} escalated, {len(done.failures)} failed")
