"""Classifies a table with Curator. Usage: curator_rows.py BASE_URL IN.csv OUT.csv"""

import sys
from typing import Literal

import offline

offline.prepare()

from bespokelabs import curator  # noqa: E402
from datasets import Dataset  # noqa: E402
from pydantic import BaseModel  # noqa: E402

url, source, target = sys.argv[1:]


class Answer(BaseModel):
    label: Literal["billing", "bug", "other"]


class Classifier(curator.LLM):
    response_format = Answer

    def prompt(self, row):
        return f"Classify this ticket: {row['text']}"

    def parse(self, row, response):
        return {**row, "label": response.label}


# Without the two rates, Curator would keep to its default of a few hundred requests a minute.
limits = {"max_concurrent_requests": 64, "max_requests_per_minute": 10**7, "max_tokens_per_minute": 10**11}
classify = Classifier("gpt-4o-mini", backend="openai", backend_params={"base_url": url, "api_key": "none", **limits})
classify(Dataset.from_csv(source)).dataset.to_csv(target, index=False)
