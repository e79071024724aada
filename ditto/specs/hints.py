"""What to write in place of a key or a name from another tool, such as GitHub Actions, CrewAI or Conductor.

docs/guides/migrating.md lists the same advice. The tests try each piece of YAML that it quotes.
"""

import re
from collections.abc import Collection, Mapping

from ditto.data import Json
from ditto.formats.yaml_reader import Where

# Our keys, and other names for them whose values carry over as they are.
_SYNONYMS = {
    "dependencies": "depends_on, depends, deps, needs, requires",
    "parallel": "allow_parallel_execution, async_execution, async",
    "background": "backstory, instructions, system, system_prompt",
    "approval": "external_validation_required, human_input, approve, requires_approval, require_approval",
    "for_each": "foreach, loop, matrix, with_items, items",
    "run": "command, cmd, script, shell",
    "tasks": "steps, jobs",
    "retries": "retry, max_retries",
    "concurrency": "max_concurrency, max_concurrent, max_parallel",
    "max_iterations": "max_iter, max_agent_iterations",
    "params": "temperature, max_tokens, top_p, reasoning",
    "schema": "output_schema",
    "id": "name, reference_id",
    "model": "llm, llm_config, default_model",
    "when": "if, condition",
    "with": "input_mapping",
    "write": "output_file",
    "api_key_env": "api_key, key",
}

_TASK_LIST = "list the tasks, each with an id, as in `tasks: [{id: build, run: make}]`"
_FOR_CI = "leave this in your CI pipeline, and have the pipeline call `ditto run`"
_NOT_NEEDED = "remove it, since ditto does not need it"
_VERBOSE = "remove it, and pass `--log-level debug` to see more"
_CALLBACK = "add a task that does this work, or follow the run with `--events FILE`"
_KNOWLEDGE = "let the agent search your files, with `tools: [search_files, read_file]` on the agent"
_MEMORY = "an agent remembers nothing; to carry on an earlier task's conversation, write `continue: draft` on the task"
_LEADER = "let a leader assign work, with `plan: {agent: lead, objective: Report, agents: [writer]}` on a new task"
_RATE = "limit the provider, with `providers: {openai: {requests_per_minute: 60}}` in ditto.yaml"
_MCP = (
    "declare each server, as in `mcp_servers: {docs: {command: [docs-server]}}` in ditto.yaml, "
    "and write `tools: ['mcp:docs']` on the agent"
)
_PARAMS = "write `params: {temperature: 0.2, max_tokens: 2000, reasoning: low}` on the agent, with the ones you need"
_PROVIDER = "name the provider with the model, as in `model: openai/gpt-5`"
_FIELDS = "describe the answer with `fields: {summary: string}` on the task"
_ROUTES = (
    "to branch, write `when: tasks.draft.output == 'yes'` on the task that may run next; "
    "to loop, write `repeat: {until: output == 'done', max: 5}` on the task"
)
_SECONDS = "write `timeout: 90s` on the task"

# By the title of the place in the schema. An entry such as `type: wait` is for one value of a key.
UNKNOWN_KEYS = {
    "ditto workflow": {
        "on, schedule, cron, permissions, runs-on, run-name": _FOR_CI,
        "jobs": _TASK_LIST,
        "process": f"remove it to run the tasks in list order, or {_LEADER}",
        "manager_agent, manager_llm, planning": _LEADER,
        "memory": _MEMORY,
        "knowledge_sources, embedder": _KNOWLEDGE,
        "max_rpm": _RATE,
        "verbose": _VERBOSE,
        "step_callback, task_callback, hooks": _CALLBACK,
        "workflow": "move the keys under it, such as `name: report`, to the top level",
        "entry_point": "remove it, and list the first task first",
        "input": "declare inputs as in `inputs: {topic: string}`",
        "runtime, provider": _PROVIDER,
        "temperature, max_tokens": _PARAMS,
        "mcp_servers": _MCP,
        "limits, timeout_seconds, budget_usd, max_iterations": "write `timeout: 10m`, or `budget: {usd: 5, calls: 50}`",
        "context, context_mode": "choose what each prompt is given, with `context: [draft]` on the task",
        "instructions": "write `background: Answer in English` on the agent",
        "parallel": "write `parallel: true` on the task, for each one that may run beside others",
        "for_each": "write `for_each: [a, b]` on the task",
        "version, metadata": "start the key with x-, as in `x-version: 2`, and ditto ignores it",
        "checkpoint": _NOT_NEEDED,
    },
    "Agent": {
        "verbose": _VERBOSE,
        "allow_delegation": f"remove it, or {_LEADER}",
        "allow_code_execution, code_execution_mode": "write `tools: [shell]`, which runs commands in a sandbox",
        "max_execution_time, max_session_seconds, timeout_seconds": _SECONDS,
        "max_retry_limit, retry": "write `retries: 2` on the task",
        "max_rpm": _RATE,
        "memory": _MEMORY,
        "knowledge_sources, embedder": _KNOWLEDGE,
        "mcps, mcp_servers": _MCP,
        "multimodal": "write `attachments: [chart.png]` on the task",
        "inject_date, date_format": "get the date from a command, with `run: date +%F` on a new task",
        "temperature, max_tokens, top_p, reasoning": _PARAMS,
        "system_template, prompt_template, response_template": "put instructions in `background: Answer in English`",
        "function_calling_llm, respect_context_window, use_system_prompt, max_reasoning_attempts, cache": (
            "remove it, since ditto has no such setting"
        ),
        "step_callback": _CALLBACK,
        "provider": _PROVIDER,
        "prompt": "an agent only says who answers, so write `prompt: Draft the notes` on the task",
        "output": _FIELDS,
        "routes": _ROUTES,
    },
    "Task": {
        "name": "write `id: notes` to name the task, or `title: Draft the notes` for a label",
        "uses": "ditto cannot run an action; to include another ditto workflow, write `workflow: other.yaml`",
        "runs-on, container, services, environment, permissions": _FOR_CI,
        "continue-on-error": "write `optional: true`",
        "timeout-minutes": "write the unit too, as in `timeout: 10m`",
        "strategy": "write the matrix as `for_each: {os: [linux, mac], python: ['3.11', '3.12']}`",
        "fail-fast, failure_mode": "write `on_failure: continue` or `on_failure: cancel` on a list or a fan-out",
        "shell": "a script runs in bash; for another program, write `run: [python, -c, print(1)]`",
        "working-directory, working_dir": "change folder in the script, as in `run: cd web && npm test`",
        "outputs": "a command's output is what it prints; write `output: '{{ tasks.draft.output }}'` on a list",
        "secrets": "give a secret to a command with `env: {TOKEN: '{{ secrets.TOKEN }}'}`",
        "output_json, output_pydantic, response_model": _FIELDS,
        "guardrail, guardrails, validator": (
            "check the answer with `verify: [{that: output | length < 2000}]`, "
            "or have an agent judge it, with `verify: [{agent: lead, prompt: Check the facts}]`"
        ),
        "guardrail_max_retries": "write `repairs: 2` beside `verify: [{that: output | length < 2000}]`",
        "markdown": "ask for it, as in `expected_output: A report in Markdown`",
        "create_directory, output_mode, type: agent, type: for_each": _NOT_NEEDED,
        "callback": _CALLBACK,
        "tools": "write `tools: [read_file]` on the agent",
        "type: script, args": "put the program and its arguments in one list, as in `run: [pytest, -q]`",
        "type: human_gate, type: questions, questions, options": (
            "write `ask: Publish it?`, with `choices: [publish, discard]`"
        ),
        "skills": "give the agent a skill's text, with `background: \"{{ read('SKILL.md') }}\"` on the agent",
        "dialog": "let the agent ask a person, with `tools: [ask]` on the agent",
        "type: mcp": f"only an agent calls MCP tools; {_MCP}",
        "type: workflow": "remove it, and keep `workflow: other.yaml`",
        "type: set, values": "write `value: {limit: 3}`",
        "type: wait, duration": "write `run: sleep 60`",
        "type: terminate, status: success, reason, output_template": "to finish early, write `end: Nothing to do`",
        "status: failed": "to stop with a failure, write `value: \"{{ fail('The input is unsafe.') }}\"`",
        "routes": _ROUTES,
        "input": "choose what the prompt is given, with `context: [draft]`",
        "system_prompt": "write `background: Answer in English` on the agent",
        "provider": _PROVIDER,
        "temperature, max_tokens, reasoning": _PARAMS,
        "max_agent_iterations": "write `max_iterations: 20` on the agent",
        "timeout_seconds, max_session_seconds": _SECONDS,
        "retry": "write `retries: 2`, which counts the attempts after the first",
        "session_key": "to carry on an earlier task's conversation, write `continue: draft`",
        "source": "write `for_each: '{{ tasks.draft.output }}'`",
        "key_by": "write `key: '{{ item }}'` on a fan-out",
    },
    "Input": {
        "type: choice, options": "list the choices, as in `enum: [staging, production]`",
        "type: environment": "write `type: string`",
        "nullable": "end the type with a question mark, as in `type: string?`",
        "deprecationMessage": "say so in `description: No longer used`",
    },
}

# Keys that ditto has too, but with another shape or meaning.
MISUSED_KEYS = {
    "ditto workflow": {
        "tasks": _TASK_LIST,
        "agents": "give each agent an id, as in `agents: {writer: {role: Writer}}`, and put its prompt in a task",
        "tools": "to let an agent use a tool, write `tools: [read_file]` on the agent",
        "concurrency": "it counts tasks, as in `concurrency: 4`; a concurrency group stays in your CI pipeline",
    },
    "Task": {"tasks": _TASK_LIST, "output": _FIELDS},
}

TEMPLATE_NAMES = {
    "steps, needs, jobs": "an earlier task's result is `{{ tasks.draft.output }}`",
    "matrix": "in a fan-out, write `{{ item.os }}`",
    "github, runner, vars": "read an environment variable, as in `{{ env.GITHUB_SHA }}`, or declare an input",
    "workflow": "an input is `{{ inputs.topic }}`",
    "success": "remove it, since a task waits for its dependencies to succeed",
    "always, cancelled": "write `cleanup: {run: make clean}` on the task whose work must be undone",
    "failure": (
        "write `on_failure: continue` at the top level, and `join: settled` with `when: tasks.draft.status == 'failed'`"
    ),
    "contains": "write `{{ 'bug' in inputs.topic }}`",
    "toJSON, fromJSON": "use a filter, as in `{{ inputs.topic | tojson }}` or `{{ tasks.draft.output | fromjson }}`",
}


def for_unknown_key(place: str, key: str, value: Json, known: Collection[str]) -> str | None:
    hints = UNKNOWN_KEYS.get(place, {})
    if advice := (isinstance(value, str) and _find(hints, f"{key}: {value}")) or _find(hints, key):
        return advice
    if meant := _find({theirs: ours for ours, theirs in _SYNONYMS.items() if ours in known}, key):
        return f"did you mean '{meant}'?"
    if place == "ditto workflow" and isinstance(value, dict):  # CrewAI's two files have their entries at the top
        if "role" in value:
            return "this looks like an agent, so put it under `agents`"
        if "expected_output" in value:
            return f"this looks like a task, so list it under `tasks`, with `id: {key}`"
    return None


def for_misused_key(where: Where) -> str | None:
    match where:
        case (str(key),):
            return MISUSED_KEYS["ditto workflow"].get(key)
        case (*_, "tasks", int(), str(key)):
            return MISUSED_KEYS["Task"].get(key)
    return None


def for_template_name(name: str) -> str | None:
    return _find(TEMPLATE_NAMES, name)


def _find(hints: Mapping[str, str], name: str) -> str | None:
    wanted = _folded(name)
    return next((advice for names, advice in hints.items() if wanted in _folded(names).split(",")), None)


def _folded(text: str) -> str:
    return re.sub(r"[-_ ]", "", text).lower()
