"""`.env` files."""

import io
import re
from collections.abc import Mapping

from dotenv.parser import parse_stream
from dotenv.variables import Variable, parse_variables

from ditto.errors import InvalidFile, Problem

_OPENING = re.compile(r"[^=]*=\s*(.?)")  # the first character of the value as it is written


def parse_env(text: str, name: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Outside single quotes, ${NAME} is a variable from the environment, else from a line above."""
    variables: dict[str, str] = {}
    problems = []
    for binding in parse_stream(io.StringIO(text)):
        written, fault = binding.original.string, None
        if binding.error or (binding.key and binding.value is None):
            fault = "expected NAME=value, with any quotes closed"
        elif binding.key and binding.value is not None:
            opening = _OPENING.match(written)
            quote = opening[1] if opening else ""
            known = {**variables, **environment}
            parts = [] if quote == "'" else list(parse_variables(binding.value))
            variables[binding.key] = "".join(part.resolve(known) for part in parts) if parts else binding.value
            if binding.key in environment:  # the line is not used
                continue
            if quote == "`":
                fault = "backticks neither quote nor run anything here; put the value in 'single quotes'"
            elif any(isinstance(part, Variable) and part.default is None and part.name not in known for part in parts):
                fault = "a ${NAME} here is not set above or in the environment; to keep it, use 'single quotes'"
        if fault:  # the line itself is not shown, as it may hold a key
            line = binding.original.line + written.count("\n", 0, len(written) - len(written.lstrip()))
            problems.append(Problem(name, line, 1, fault))
    if problems:
        raise InvalidFile(problems)
    return variables
