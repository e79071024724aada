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


def outcomes(project, templates):
    """Each template's value, or the message that it failed with. `a`, `b` and `yes` are text."""
    inputs = {name: {"type": "string", "default": text} for name, text in {"a": "10", "b": "9", "yes": "true"}.items()}
    names = "{% set a, b, yes = inputs.a, inputs.b, inputs.yes %}"
    tasks = [
        {
            "id": f"t{at}",
            "dependencies": [],
            "value": names + (template if "{%" in template else f"{{{{ {template} }}}}"),
        }
        for at, template in enumerate(templates)
    ]
    project.run(json.dumps({"on_failure": "continue", "inputs": inputs, "tasks": tasks}))
    ended = {event["task"]: event for event in project.events("task_finished")}
    return {
        template: ended[f"t{at}"].get("output") or ended[f"t{at}"]["error"]["message"]
        for at, template in enumerate(templates)
    }


def assert_refused(project, expected):
    said = outcomes(project, expected)
    assert {template: said[template] for template, hint in expected.items() if hint not in said[template]} == {}


def test_a_commands_count_is_not_compared_with_a_number(project):
    workflow = "tasks: [{id: count, run: wc -l < /dev/null}, {id: a, when: tasks.count.output == 0, value: empty}]"
    done = project.run(workflow)
    assert done.failures == {"a": "TEMPLATE_ERROR"}
    assert "cannot compare the text '0' with the number 0; convert the text with `| int`" in done.err
    project.edit(" == 0", " | int == 0")
    assert project.resume().output == "empty"


def test_text_is_never_taken_for_a_number(project):
    misread = [
        *("a == 10", "10 != a", "a < 11", "a >= 1.5", "1 < 2 == a", "'x' == 1", "a > b", "[a] == [10]"),
        *("{'n': a} == {'n': 10}", "a in [9, 10]", "a not in (1, 2)", "10 in [a, b]", "1 in a", "a in range(20)"),
        *("a in [10, 'none']", "[a] in [[10]]", "a in [1] | map('abs')", "[a].count(10)", "{10: 'x'}.get(a)"),
        *("a is eq 10", "a is ne(10)", "a is gt 1", "a is in [10]", "a is sameas 10", "a is odd"),
        *("[a] | select('equalto', 10) | list", "[{'n': a}] | rejectattr('n', '==', 10) | list"),
        *(
            "a * 2",
            "2 * a",
            "a + b",
            "a + 1",
            "a - 1",
            "a / 2",
            "a % 2",
            "-a",
            "a | round",
            "[a, b] | sum",
            "[a, 1] | max",
        ),
    ]
    assert_refused(
        project,
        dict.fromkeys(misread, "`| int`")
        | dict.fromkeys(("yes == true", "yes != false", "yes is true", "yes in [true]"), "`| fromjson`")
        | dict.fromkeys(("10 in {a: 1}", "{a: 1}.get(10)"), "`| string`")
        | dict.fromkeys(("'12.9' | int", "12.9 | int", "'12.9' | int(default=0)", "'1e-3' | int"), "not a whole number")
        | dict.fromkeys(("'nan' | float", "'inf' | int", "none | int", "'1e999999999' | int"), "not a number"),
    )


def test_sound_uses_of_text_and_numbers(project):
    expected = {
        "[a | int == 10, a == '10', a == none, a != none, 1 == 1.0, a is none, a is true]": "[true, true, false, true, true, false, false]",
        "[1 < 2 < 3, 3 < 2 < fail('unreached'), 'a' < 'b', '2024-01-02' > '2024-01-01', '08' < a]": "[true, false, true, true, true]",
        "[a in [10, '10'], b in [10, '10'], a in [], a in [none], '1' in a, a in {a: 1}, a not in {b: 1}]": "[true, false, false, false, true, true, true]",
        "['12.0' | int, 12.0 | int, ' 7\n' | int, '1e3' | int, '12.9' | float | round | int, true | int]": "[12, 12, 7, 1000, 13, 1]",
        "['n/a' | int(default=-1), '' | int(0), none | float(0.5), 'ff' | int(base=16)]": "[-1, 0, 0.5, 255]",
        "'9007199254740993.0' | int": "9007199254740993",
        "['0' * (4 - a | length) + a, a ~ b, a + '0', 'v' + a + b, a | string * 2, '%s!' % a]": '["0010", "109", "100", "v109", "1010", "10!"]',
        "[[a, b] | max, [a, b] | min, [a, '', b, '-1.5'] | sort]": '["10", "9", ["", "-1.5", "9", "10"]]',
        "[{'n': b, 'm': 'x'}, {'n': a, 'm': 'x'}] | sort(attribute='m,n', reverse=true) | map(attribute='n')": '["10", "9"]',
        "[['b', 'A', a] | sort, ['b', 'A'] | max, [] | max | default('none')]": '[["10", "A", "b"], "b", "none"]',
        "{'x': a, 'y': b} | dictsort(by='value') | map('first')": '["y", "x"]',
        "[[1], [2]] | sum(start=[0])": "[0, 1, 2]",
        "['{:>3}|{n}'.format(a, n=1), '%03d' | format(7), '-'.join([a, b] | map('trim')), a.zfill(3)]": '[" 10|1", "007", "10-9", "010"]',
        "['é1' | regex_search('\\\\p{Letter}'), 'a{e}' | regex_search('a{e}'), 'ab' | regex_replace('(a)', '\\\\1\\\\1')]": '["é", "a{e}", "aab"]',
        "[1] | tojson(1)": "[\n 1\n]",
    }
    assert outcomes(project, expected) == expected


def test_no_step_can_take_all_memory(project):
    def repeated(step, start="'xx'", end="ns.v | length"):
        return f"{{% set ns = namespace(v={start}) %}}{{% for _ in range(99) %}}{step}{{% endfor %}}{{{{ {end} }}}}"

    huge = [
        *("a | center(10**11)", "a.ljust(10**11)", "a.encode().zfill(10**11)", "(a | attr('rjust'))(10**11)"),
        *(
            "'%99999999999s' % a",
            "'%*s' | format(10**11, a)",
            "'{:99999999999}'.format(a)",
            "'{:{}}'.format(a, 10**11)",
        ),
        *("a | indent(10**11)", "[1] | tojson(10**11)", "'\t'.expandtabs(2 * 10**9)", "(1).to_bytes(10**11, 'big')"),
        *(
            "[1] | batch(10**11, 0)",
            "[1] | slice(10**11)",
            "1.5 | round(10**11, 'ceil')",
            "[a] | map('center', 10**11)",
        ),
        *("('x' * 10**6) | replace('x', 'y' * 10**6)", "('x' * 10**6).replace('', 'y' * 10**6)"),
        *("('x' * 10**5) | regex_replace('x', 'y' * 10**6)", "('x' * 10**6).translate({120: 'y' * 10**6})"),
        *(
            "('x' * 10**6).join('y' * 10**6)",
            "range(10**5) | join('x' * 10**6)",
            "('x ' * 10**5) | wordwrap(1, wrapstring='y' * 10**6)",
        ),
        *("['x' * 10**7] * 10**5", "(['x' * 10**7] * 10**5) | upper", "a | regex_search('(a{9999}){9999}')"),
        repeated("{% set ns.v = ns.v ~ ns.v %}"),
        repeated("{% set ns.v = ns.v + ns.v %}"),
        repeated("{% set ns.v = ns.v + ns.v %}", start="[1]"),
        repeated("{% set ns.v = ns.v * ns.v %}", start="3"),
        repeated("{% set v %}{{ ns.v }}{{ ns.v }}{% endset %}{% set ns.v = v %}"),
        repeated("{% set ns.v = [ns.v, ns.v] %}", start="'x' * 10**6", end="ns.v"),
    ]
    assert_refused(project, dict.fromkeys(huge, "the limit of") | {huge[-3]: "too large"})


@pytest.mark.parametrize("no", ["false", "No", "OFF", "0", " false\n"])
def test_every_part_of_a_condition_reads_text_by_one_rule(project, no):
    expected = {
        "env.NO": False,
        "not env.NO": True,
        "not env.YES": False,
        "not (env.NO | trim)": True,
        "env.NO and 1 == 1": False,
        "env.YES and env.NO": False,
        "env.NO and fail('not reached')": False,
        "env.NO or env.YES": True,
        "env.NO or env.NO or 1 == 2": False,
        "not (env.YES and env.NO)": True,
        "false if env.NO else true": True,
        "(env.NO and 1) == env.NO": True,
        "(env.NO or env.YES or 'default') == env.NO": True,
    }
    tasks = [{"id": f"t{n}", "when": when, "value": 1, "dependencies": []} for n, when in enumerate(expected)]
    done = project.run(json.dumps({"tasks": tasks}), env={"NO": no, "YES": "true"})
    assert done.code == 0, done.err
    assert {task["when"]: done.statuses[task["id"]] != "skipped" for task in tasks} == expected


@pytest.mark.parametrize(
    ("template", "go"),
    [
        ("{{ '--force' if env.GO else 'safe' }}", "false"),
        ("{{ not env['GO'] }}", "0"),
        ("{% if 1 == 2 %}{% elif true and env.GO %}x{% endif %}", "Off"),
        ("{{ 1 if env.GO | default('') else 2 }}", "no"),
        ("{% for each in [env.GO] if each %}x{% endfor %}", "FALSE"),
    ],
)
def test_other_templates_refuse_to_test_text_that_means_false(project, template, go):
    done = value_of(project, template, env={"GO": go})
    assert done.failures == {"a": "TEMPLATE_ERROR"}
    assert f"compare it, as in `== '{go}'`" in done.err


def test_other_templates_still_take_such_text_as_data(project):
    expected = {
        "{{ env.GO or 'default' }}": "false",
        "{{ env.EMPTY or 'default' }}": "default",
        "{{ 1 if env.EMPTY else 2 }}": 2,
        "{{ 1 if env.GO == 'true' else 2 }}": 2,
        "{% for row in [{'country': 'no'}] %}{% if row.country %}known{% endif %}{% endfor %}": "known",
        "{% for env in [{'country': 'no'}] %}{% if env.country %}known{% endif %}{% endfor %}": "known",
    }
    assert value_of(project, list(expected), env={"GO": "false", "EMPTY": ""}).output == list(expected.values())
