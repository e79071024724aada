"""How each provider departs from the wire formats that it speaks. Adapters read this table, and name no provider."""

import re
from collections.abc import Mapping
from dataclasses import field
from typing import Literal

from ditto.data import Json
from ditto.frozen import frozen


@frozen
class Dialect:
    """The defaults suit a server that is known only by its format, such as vLLM or llama.cpp."""

    hosts: tuple[str, ...] = ()  # how the provider's own hosts end. They speak this dialect under any name
    price_list: str | None = None  # its id in genai-prices
    states_cost: bool = False  # every reply says what it cost

    # Chat Completions and Responses
    schema_with_tools: bool = False  # elsewhere, enforcing an output schema keeps the model from calling tools

    # Chat Completions
    default_params: Mapping[str, Json] = field(default_factory=dict)
    renamed_params: Mapping[str, str] = field(default_factory=dict)
    stream_options: bool = True
    output_format: Literal["schema", "strict_schema", "json_object"] = "schema"
    effort_path: tuple[str, ...] = ("reasoning_effort",)  # where the `reasoning` parameter goes
    without_reasoning: Mapping[str, Json] = field(
        default_factory=dict
    )  # what stands for `reasoning: none`, if that is not an effort
    needs_reasoning_content: bool = False  # on every assistant turn of a conversation with tools
    user_may_follow_tool: bool = True
    document_part: Literal["file", "document_url"] = "file"

    # Messages
    model_in_path: bool = False  # and the API's version in the body

    # generateContent
    takes_store: bool = True
    takes_oauth: bool = False


_PLAIN = Dialect()
_OPENAI_PARAMS = {"max_tokens": "max_completion_tokens"}

DIALECTS = {
    "openai": Dialect(
        hosts=(".api.openai.com",),
        price_list="openai",
        schema_with_tools=True,
        default_params={"store": False},
        renamed_params=_OPENAI_PARAMS,
        output_format="strict_schema",
    ),
    "azure": Dialect(
        hosts=(".openai.azure.com",),
        price_list="azure",
        schema_with_tools=True,
        default_params={"store": False},
        renamed_params=_OPENAI_PARAMS,
        output_format="strict_schema",
    ),
    "anthropic": Dialect(hosts=(".api.anthropic.com",), price_list="anthropic"),
    "google": Dialect(hosts=(".generativelanguage.googleapis.com",), price_list="google"),
    "vertex": Dialect(
        hosts=("aiplatform.googleapis.com", ".rep.googleapis.com"),
        price_list="google",
        model_in_path=True,
        takes_store=False,
        takes_oauth=True,
    ),
    "bedrock": Dialect(hosts=(".api.aws",), price_list="aws"),
    "mistral": Dialect(
        hosts=(".mistral.ai",),
        price_list="mistral",
        renamed_params={"seed": "random_seed"},
        stream_options=False,
        output_format="strict_schema",
        user_may_follow_tool=False,
        document_part="document_url",
    ),
    "deepseek": Dialect(
        hosts=(".deepseek.com",),
        price_list="deepseek",
        output_format="json_object",
        without_reasoning={"thinking": {"type": "disabled"}},
        needs_reasoning_content=True,
    ),
    "openrouter": Dialect(
        hosts=(".openrouter.ai",),
        price_list="openrouter",
        states_cost=True,
        output_format="strict_schema",
        effort_path=("reasoning", "effort"),
    ),
    "groq": Dialect(hosts=(".groq.com",), price_list="groq"),
    "xai": Dialect(hosts=(".api.x.ai",), price_list="x-ai", states_cost=True, output_format="strict_schema"),
    "together": Dialect(hosts=(".together.ai", ".together.xyz"), price_list="together"),
    "cerebras": Dialect(
        hosts=(".cerebras.ai",), price_list="cerebras", renamed_params=_OPENAI_PARAMS, output_format="strict_schema"
    ),
}

# Claude up to 4.5 and Gemini 2 know no levels of effort, and take a number of tokens to think with.
_TAKES_A_BUDGET = r"claude-3|claude-[a-z]+-4(?![-.]([6-9]|\d\d)\b)|gemini-2"
_THINKING_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16_000, "xhigh": 24_000, "max": 24_000}


def dialect_named(name: str) -> Dialect:
    return DIALECTS.get(name, _PLAIN)


def dialect_of_host(host: str) -> str:
    return next((name for name, dialect in DIALECTS.items() if f".{host}".endswith(dialect.hosts)), "")


def thinking_budget(model: str, effort: str) -> int | None:
    """The tokens that stand for a level of effort, or None if the model is to be sent the level itself."""
    return _THINKING_BUDGETS.get(effort) if re.search(_TAKES_A_BUDGET, model) else None
