"""Random workflows that cross the kinds of task with their keys, and whose result does not depend on timing.

Every command, request and prompt says `@ADDRESS ok ...` or `@ADDRESS fail ...` to the server in `broken_runs`, which
does as it is told. Ids are unique in the whole workflow, items are letters, and rounds and candidates are numbers.
"""

import re
from dataclasses import dataclass, field, replace

import yaml

ACTIONS = ("prompt", "run", "http")
LEAVES = (*ACTIONS, "value")
MODES = ("stop", "cancel", "continue", "continue")
SERVER = "http://SERVER"  # replaced once the port is known

# Reads that give the same text whatever the run has done to the files by then.
GLANCES = (
    "{{ read('notes.txt') | length > 0 }}",
    "{{ read('tally.txt') | length > 0 }}",
    "{{ files('out/*.txt') | length > 0 }}",
)


def id_of(address):
    return re.sub(r"\[.*?]", "", address).rpartition(".")[2]


@dataclass
class Workflow:
    files: dict = field(default_factory=dict)  # w.yaml and those that it includes, as data
    rejected: dict = field(default_factory=dict)  # by id, the text that an address must hold to be rejected
    unrecoverable: set = field(default_factory=set)
    retried: set = field(default_factory=set)
    repeated: set = field(default_factory=set)

    def rejects(self, address):
        return id_of(address) in self.rejected and self.rejected[id_of(address)] in address

    def texts(self):
        return {
            name: yaml.safe_dump(data, sort_keys=False, default_flow_style=None, width=200)
            for name, data in self.files.items()
        }


@dataclass(frozen=True)
class Place:
    """Where a task stands, and so what it may be."""

    prefix: str = ""  # a template for the start of its address
    depth: int = 0
    may_fail: bool = True
    has_item: bool = False
    has_round: bool = False
    is_looped: bool = False  # also by a loop outside its file
    is_retried: bool = False


def generate(random):
    generator = _Generator(random)
    top = generator.file(Place(), random.randint(3, 6))
    if random.random() < 0.2:
        top["concurrency"] = random.randint(1, 2)
    generator.workflow.files["w.yaml"] = top
    return generator.workflow


def _command(kind, message):
    """It adds a line to tally.txt. ditto takes that for the run's own change because the command names the file."""
    return ["bash", "act.sh", kind, message, "tally.txt"]


class _Generator:
    def __init__(self, random):
        self.random = random
        self.workflow = Workflow()
        self.count = 0
        self.has_fan_out = self.adds_to_notes = False

    def chance(self, probability):
        return self.random.random() < probability

    def new_id(self):
        self.count += 1
        return f"t{self.count}"

    def file(self, place, size):
        return {"agents": {"leader": {"role": "Planner"}}} | self.task_list(place, size)

    def task_list(self, place, size, mode=None):
        """Under `stop` and `cancel`, tasks either cannot fail or go strictly one after another."""
        mode, is_graph = mode or self.random.choice(MODES), self.chance(0.5)
        if is_graph and mode != "continue":
            place = replace(place, may_fail=False)
        tasks = []
        for _ in range(size):
            task = self.task(place, tasks)
            if is_graph and self.chance(0.7):
                task["parallel"] = True
            if is_graph and self.chance(0.6):
                task["dependencies"] = [each["id"] for each in tasks if self.chance(0.4)]
            tasks.append(task)
            if not is_graph and self.chance(0.12):  # in a graph, what has started by then would depend on timing
                when = "item == 'a'" if place.has_item else self.random.choice(["1 < 2", "1 > 2", "1 > 2"])
                tasks.append({"id": self.new_id(), "when": when, "end": "ended"})
        return {"on_failure": mode, "tasks": tasks}

    def task(self, place, earlier, kinds=None):
        containers = ("tasks", "tasks", "workflow", "plan") if place.depth < 2 and self.count < 10 else ()
        kind = self.random.choice(kinds or (*LEAVES, "prompt", "run", "run", "best_of", *containers))
        task = {"id": self.new_id()}
        if self.chance(0.15):
            task["optional"] = True
            place = replace(place, may_fail=True)
        if self.chance(0.12):
            task["retries"] = 1
            self.workflow.retried.add(task["id"])
        if earlier and self.chance(0.2):
            task["join"] = self.random.choice(["settled", "settled", "any"])

        address = place.prefix + task["id"]
        if not kinds and not place.has_item and self.chance(0.25):
            place = self.fan_out(task, kind, place)
            address += "[{{ item }}]"
        self.add_keys(task, kind, address, place)
        if kind not in ("best_of", "plan") and not kinds and not place.has_round and self.chance(0.12):
            task["repeat"] = {"until": "round >= 2", "max": 3}
            self.workflow.repeated.add(task["id"])
            place = replace(place, has_round=True, is_looped=True)
            address += "[{{ round }}]"

        if kind in (*LEAVES, "best_of"):
            return task | self.leaf(task, kind, address, place, earlier)
        inside = replace(
            place, prefix=f"{address}.", depth=place.depth + 1, is_retried=place.is_retried or "retries" in task
        )
        return task | self.container(task, kind, address, inside)

    def fan_out(self, task, kind, place):
        """Gives the place of its items, which may fail only where the order of their ends does not matter."""
        self.has_fan_out = True
        task["for_each"] = ["a", "b", "c"][: self.random.randint(2, 3 if kind in LEAVES else 2)]
        task["on_failure"] = self.random.choice(MODES)
        if self.chance(0.3):
            task["concurrency"] = 1
        may_fail = place.may_fail and task["on_failure"] == "continue"
        return replace(place, may_fail=may_fail, has_item=True, is_looped=True)

    def add_keys(self, task, kind, address, place):
        if self.chance(0.1):
            task["when"] = "item != 'a'" if place.has_item else self.random.choice(["1 < 2", "1 > 2"])
        if self.chance(0.15):
            task["cleanup"] = {"run": _command("cleanup", f"@{address} ok")}
        if kind not in ("run", "http", "value") and self.chance(0.2):
            task["cache"] = True
        if self.chance(0.2):
            task["approval"] = True
            if (place.may_fail or "for_each" in task) and self.chance(0.35):
                self.workflow.rejected[task["id"]] = "[b]" if place.has_item else ""

    def leaf(self, task, kind, address, place, earlier):
        keys, verdict = {}, "ok"
        if place.may_fail and self.chance(0.5 if "optional" in task or "retries" in task else 0.15):
            verdict = "{{ 'fail' if item == 'b' else 'ok' }}" if place.has_item else "fail"
        elif kind == "best_of" and self.chance(0.3):
            verdict = "{{ 'fail' if candidate == 1 else 'ok' }}"
        would_be_retried = place.is_retried or ("retries" in task and verdict != "ok")
        if kind in ("run", "http") and not would_be_retried and self.chance(0.3):
            keys["recoverable"] = False
            self.workflow.unrecoverable.add(task["id"])
        seen = self.what_it_sees(task, earlier)
        if "repeat" not in task and self.chance(0.25):
            keys["write"] = f"out/{address.replace('[', '-').replace(']', '')}.txt"
        elif kind == "value" and not (place.is_looped or self.adds_to_notes) and self.chance(0.5):
            self.adds_to_notes = True
            return {"value": "{{ read('notes.txt') }} and more", "write": "notes.txt"}

        if kind == "best_of":
            keys["best_of"] = {"count": 2, "pick": "fewest_changes"}
            address += "[{{ candidate }}]"
        message = f"@{address} {verdict} {seen}".strip()
        if kind == "run":
            return keys | {"run": _command("command", message)}
        if kind == "http":
            return keys | {"http": {"url": f"{SERVER}/request", "body": message}}
        if kind == "value":
            failure = {"ok": "", "fail": "{{ fail('no') }}"}.get(verdict, "{{ fail('no') if item == 'b' else '' }}")
            return keys | {"value": f"{address} {seen}{failure}"}
        if self.has_fan_out and "tasks." not in seen:
            keys["context"] = []
        prompts = [each["id"] for each in earlier if "prompt" in each and "for_each" not in each]
        if prompts and self.chance(0.4):
            keys["continue"] = self.random.choice(prompts)
        return keys | {"prompt": message}

    def what_it_sees(self, task, earlier):
        seen = [self.random.choice(GLANCES)] if self.chance(0.15) else []
        if "repeat" in task:
            seen.append("{{ previous | tojson }}")
        for other in earlier:
            if not self.chance(0.3):
                continue
            seen.append(f"{{{{ tasks.{other['id']}.output | tojson }}}}")
            # The mention holds this task back unless the file was written.
            if other.get("write", "").startswith("out/t") and "optional" not in other and "join" not in task:
                if "{{" not in other["write"]:
                    seen.append(f"{{{{ read('{other['write']}') }}}}")
                elif "for_each" in other and other["write"] == f"out/{other['id']}-{{{{ item }}}}.txt":
                    seen.append(f"{{{{ files('out/{other['id']}-*.txt') | map(attribute='text') | join(',') }}}}")
        return " ".join(seen)

    def container(self, task, kind, address, inside):
        size = self.random.randint(1, 3)
        if kind == "tasks":
            return self.task_list(inside, size, task.get("on_failure"))  # a fan-out and its lists share the key
        if kind == "workflow":
            name = f"{self.new_id()}.yaml"
            inside = replace(inside, prefix="{{ inputs.at }}.", has_item=False, has_round=False)
            self.workflow.files[name] = {"inputs": {"at": "string"}} | self.file(inside, size)
            return {"workflow": name, "with": {"at": address}}
        tasks = [self.task(inside, [], kinds=LEAVES) for _ in range(size)]
        operations = {each["id"]: {key: each[key] for key in each if key not in ("id", "context")} for each in tasks}
        objective = f"@{address} plan {' '.join(operations)}"
        return {"plan": {"agent": "leader", "objective": objective, "operations": operations}, "context": []}
