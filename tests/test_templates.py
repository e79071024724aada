import hashlib
import json

import pytest


def value_of(project, template, **options):
    return project.run(json.dumps({"tasks": [{"id": "a", "value": template}]}), **options)


def test_what_templates_give(project):
    project.write("notes/a.md", b"\xef\xbb\xbfone\r\ntwo\r\n")
    project.write("notes/deep/b.md", " \n")
    project.write("d.json", {"items": [1, 2], "keys": "k"})
    project.write("d.jsonl", '{"a": 1}\n\n{"a": 2}\n')
    project.write("d.YML", "country: no")
    expected = {
        "{{ 1 + 1 }}": 2,
        "{% for n in [1, 2] %}{{ n }}{{ ',' if not loop.last }}{% endfor %}": "1,2",
        "{{ [1, none, true] }} in text": "[1, null, true] in text",
        "{{ 'a' ~ {'b': none} }}": 'a{"b": null}',
        "{{ load('d.json').items }}": [1, 2],
        "{% for k, v in load('d.json').items() %}{{ k }} {% endfor %}": "items keys ",
        "{{ load('d.jsonl') | map(attribute='a') }}": [1, 2],
        "{{ load('d.YML').country }}": "no",
        "{{ read('notes/a.md') }}": "one\ntwo\n",
        "{{ read('absent', default=none) }}": None,
        "{{ read('notes/deep/b.md', default='blank') }}": "blank",
        "{{ files('notes/**/*.md') | map(attribute='path') }}": ["notes/a.md", "notes/deep/b.md"],
        "{{ files('notes/*.md')[0].stem }} {{ files('notes/*.md')[0].text }}": "a one\ntwo\n",
        "{{ files('*.none', default=[]) }}": [],
        "{{ file('d.json').sha256 }}": hashlib.sha256((project / "d.json").read_bytes()).hexdigest(),
        "{{ 'a/b/c.txt' | dirname }} {{ 'a/b/c.txt' | basename }}": "a/b c.txt",
        "{{ ('{\"a\": [1]}' | fromjson).a }}": [1],
        "{{ 'v1.22' | regex_search('[.]([0-9]+)') | int }}": 22,
        "{{ 'a1b2' | regex_replace('[0-9]', '-') }} {{ 'a1b2' | regex_findall('[0-9]') }}": 'a-b- ["1", "2"]',
        "{{ env.UNSET | default('none') }} {{ run.id }}": "none r",
        '{"json": {"stays": 1}} {#anchor} ${#x}': '{"json": {"stays": 1}} {#anchor} ${#x}',
        "{% raw %}{{ kept }}{% endraw %}": "{{ kept }}",
    }
    assert dict(zip(expected, value_of(project, list(expected)).output, strict=True)) == expected


@pytest.mark.parametrize(
    ("template", "code", "said"),
    [
        ("{{ read('absent.txt') }}", "SOURCE_NOT_FOUND", "absent.txt does not exist"),
        ("{{ files('*.none') }}", "SOURCE_NOT_FOUND", "no file matches"),
        ("{{ read('blank.txt') }}", "EMPTY_SOURCE", "blank.txt is empty"),
        ("{{ load('bad.json') }}", "INVALID_SOURCE", "bad.json:1:"),
        ("{{ read('latin.txt') }}", "INVALID_SOURCE", "save it as UTF-8"),
        ("{{ read('../outside.txt') }}", "OUTSIDE_WORKDIR", "outside the workdir"),
        ("{{ read('link.txt', default='') }}", "OUTSIDE_WORKDIR", "outside the workdir"),
        ("{{ read('.env') }}", "OUTSIDE_WORKDIR", "off limits"),
        ("{{ read('huge.txt') }}", "LIMIT_EXCEEDED", "64 MiB"),
        ("{{ {'name': 1}.nmae }}", "TEMPLATE_ERROR", "did you mean 'name'"),
        ("x {{ [{'a': 1}.b] }}", "TEMPLATE_ERROR", "no key 'b'"),
        ("{{ env.UNSET }}", "TEMPLATE_ERROR", "UNSET is not set"),
        ("{{ 'seven' | int }}", "TEMPLATE_ERROR", "not a number"),
        ("{{ 1 / 0 }}", "TEMPLATE_ERROR", "division by zero"),
        ("{{ ''.__class__ }}", "TEMPLATE_ERROR", "__class__"),
        ("{{ 'x' * 10**10 }}", "TEMPLATE_ERROR", "limit"),
        ("{{ fail('too few') }}", "TASK_EXECUTION_FAILED", "too few"),
    ],
)
def test_how_templates_fail(project, template, code, said):
    project.write("blank.txt", " \n")
    project.write("bad.json", '{"a": 1,}')
    project.write("latin.txt", b"caf\xe9")
    project.write(".env", "A=1")
    (project / "link.txt").symlink_to(project.write("../outside.txt", "private"))
    with project.write("huge.txt", b"").open("wb") as file:
        file.truncate(65 * 2**20)
    done = value_of(project, template)
    assert (done.code, done.failures) == (1, {"a": code})
    assert said in done.json["failures"][0]["message"]


def test_data_is_never_rendered(project, model):
    text = "{{ secrets.X }} ${HOME} {% if %}"
    project.write("in.txt", text)
    model.script(text)
    done = project.run(
        """
        inputs: {x: string}
        tasks:
          - {id: ask, prompt: "{{ inputs.x }}|{{ read('in.txt') }}"}
          - {id: echo, for_each: ["{{ tasks.ask.output }}"], run: [echo, "{{ item }}"]}
        """,
        *("-i", f"x={text}"),
    )
    assert (model.prompts, done.output) == ([f"{text}|{text}"], [text])
