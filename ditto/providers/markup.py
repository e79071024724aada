"""Reads the markup that an open model leaves in its text when its server has no parser for it."""

import re
from contextlib import suppress

from ditto.data import as_text, from_json
from ditto.effects.actions import ModelCall
from ditto.effects.models import ToolCall
from ditto.providers.wire import Reply, short_id

_END_OF_THOUGHT = "</think>"
_THOUGHT = re.compile(r"\s*<think>.*?(</think>|\Z)", re.DOTALL)
_HARMONY_START = re.compile(r"\s*(<\|start\|>assistant)?<\|channel\|>|analysis(?=\w)")
_HARMONY_FINAL = re.compile(r"<\|channel\|>final[^\n]{0,40}?<\|message\|>|assistantfinal")
_HARMONY_END = re.compile(r"<\|(return|end)\|>\s*\Z")
_CALL_START = re.compile(
    r"^[ \t]*(<tool_call>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>|"
    r"<\|tool_calls_section_begin\|>|<.tool▁calls▁begin)",
    re.MULTILINE,
)
_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>(?=\s*(?:<tool_call>|\Z))|\Z)", re.DOTALL)
_UNPARSED_CALL = (
    "the model wrote a tool call as text, which its server did not parse; start vLLM with "
    "`--enable-auto-tool-choice --tool-call-parser NAME`, or llama.cpp with `--jinja`"
)
_NO_FINAL_CHANNEL = "the reply has reasoning, but no final answer"


def interpreted(reply: Reply, call: ModelCall) -> Reply:
    """The reply as a server with the right parsers would have sent it."""
    if reply.problem:
        return reply
    text = reply.text
    if _HARMONY_START.match(text):  # gpt-oss writes in channels, and only the last is its answer
        if finals := list(_HARMONY_FINAL.finditer(text)):
            text = _HARMONY_END.sub("", text[finals[-1].end() :])
        elif "<|message|>" in text and not reply.tool_calls:
            return Reply(text, [], _UNPARSED_CALL if "to=functions." in text else _NO_FINAL_CHANNEL, None)
    if _begins_in_thought(text, call):
        text = f"<think>{text}"
    if call.tools and not reply.tool_calls:
        answer_start = thought.end() if (thought := _THOUGHT.match(text)) else 0
        answer = text[answer_start:]
        # An odd number of fences before it means that the model is only quoting a call.
        if (start := _CALL_START.search(answer)) and answer.count("```", 0, start.start()) % 2 == 0:
            calls = _calls_in(answer[start.start() :].strip(), len(call.messages))
            if not calls:
                return Reply(text, [], _UNPARSED_CALL, None)
            return Reply(text[: answer_start + start.start()].rstrip(), calls, None, None)
    return Reply(text, reply.tool_calls, None, reply.native)


def _begins_in_thought(text: str, call: ModelCall) -> bool:
    """Some chat templates put `<think>` in the prompt, so that only the closing tag is in the reply.

    The tag is ordinary text if it is quoted or mentioned, or if the model may have copied it from what it was sent.
    """
    before, tag, after = text.partition(_END_OF_THOUGHT)
    if not tag or "<think>" in before or before.endswith(("`", '"', "'")) or before.count("```") % 2:
        return False
    if before[-1:] == " " and before[-2:-1].isalpha() and not after.startswith("\n"):  # amid a sentence
        return False
    with suppress(ValueError):
        from_json(text)
        return False
    return not any(_END_OF_THOUGHT in each["content"] for each in call.messages if each["role"] != "assistant")


def _calls_in(text: str, turn: int) -> list[ToolCall]:
    """The calls in text that is nothing but `<tool_call>{"name": …, "arguments": …}</tool_call>`, else none."""
    if text.startswith("<tool_call>"):
        with suppress(ValueError, TypeError, LookupError):
            return [
                ToolCall(id=short_id(turn, position), name=str(each["name"]), arguments=as_text(each["arguments"]))
                for position, each in enumerate(map(from_json, _CALL.findall(text)))
            ]
    return []
