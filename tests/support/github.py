"""GitHub's runner, as far as a step can tell: its variables, and how it reads logs and files."""

import re

_COMMAND = re.compile(r"^\s*::(?P<name>[\w-]+)(?: .*?)?::(?P<data>.*)|##\[(?P<old>[\w-]+)")


def step_environment(folder):
    files = {"GITHUB_OUTPUT": folder / "outputs", "GITHUB_STEP_SUMMARY": folder / "summary", "RUNNER_TEMP": folder}
    return {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(folder)} | {k: str(v) for k, v in files.items()}


def obeyed(log):
    """The lines that the runner would take as commands."""
    commands, token = [], None
    for line in re.split(r"\r\n|\r|\n", log):
        if not (found := _COMMAND.search(line)):
            continue
        if token:
            token = None if token == (found["name"] or found["old"]) else token
        elif found["name"] == "stop-commands":
            token = found["data"]
        else:
            commands.append(line)
    return commands


def step_outputs(folder):
    values, lines = {}, iter((folder / "outputs").read_bytes().decode().split("\n")[:-1])
    for line in lines:
        name, end = line.split("<<")
        values[name] = "\n".join(iter(lines.__next__, end))
    return values
