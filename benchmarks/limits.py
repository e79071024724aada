"""Input just below each limit must work with 1 GB of memory, and input past it must be refused quickly, by name.

Most inputs are the costliest of their size: NUL, which JSON spells with six characters, or many tiny values.
"""

import math
import shutil
import zipfile

from benchmarks import long_answers
from benchmarks.harness import DITTO
from ditto import limits

CAPPED = ("prlimit", f"--data={10**9}", *DITTO)
REFUSAL_SECONDS = 5
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def _run(bench, workflow, status):
    shutil.rmtree(bench.folder / ".ditto", ignore_errors=True)
    both_streams = "sh", "-c", '"$@" 2>&1', "sh"
    return bench.capture(*both_streams, *CAPPED, "run", bench.write("w.yaml", workflow), status=status)


def _check(bench, what, limit, workflow_of, named, *, past=None, refusal_status=1):
    """`workflow_of` writes any files that a size needs. `named` is how the refusal must state the limit."""
    try:
        below, _ = _run(bench, workflow_of(int(0.99 * limit)), 0)
        bench.report(f"memory for {what}, just below {named}", below.megabytes, 1000, " MB", f"{below.cpu:.1f} s")
    except AssertionError as failure:
        bench.report(f"memory for {what}, just below {named}", math.inf, 1000, " MB", str(failure)[-300:])
    refused, said = _run(bench, workflow_of(past or int(1.01 * limit)), refusal_status)
    assert named in said, said[-1000:]
    bench.report("  CPU time to refuse more", refused.cpu, REFUSAL_SECONDS, " s", f"{refused.megabytes:.0f} MB")


def _one(**task):
    return {"tasks": [{"id": "a", **task}], "output": "done"}


def _loading(bench, name, text):
    return _one(value=f"{{{{ load('{bench.write(name, text)}') }}}}")


def _mib(size):
    return f"{size // limits.MIB} MiB"


def texts(bench):
    def reading(size):
        bench.write("a.txt", "\0" * size)
        return _one(value="{{ read('a.txt') }}")

    most = limits.OUTPUT_BYTES
    _check(bench, "a command's NUL bytes", most, lambda size: _one(run=f"head -c {size} /dev/zero"), _mib(most))
    most = limits.TEXT_BYTES
    _check(bench, "rendered text", most, lambda size: _one(prompt=f"{{{{ 'word ' * {size // 5} }}}}."), f"{most:,}")
    _check(bench, "a text file of NUL bytes", most, reading, _mib(most))
    most = limits.DATA_BYTES
    pages = "{{ ['word ' * 1000] * %d }}"
    _check(bench, "a template's data", most, lambda size: _one(value=pages % (size // 5032)), _mib(most))


def replies(bench):
    def attaching(size):
        (bench.folder / "a.pdf").write_bytes(b"%PDF-" + bytes(size))
        return _one(prompt="deltas 1", attachments="a.pdf")

    with long_answers.serving(bench) as url:
        most = limits.OUTPUT_BYTES
        _check(bench, "an HTTP reply of NUL bytes", most, lambda size: _one(http={"url": f"{url}/{size}"}), _mib(most))
        most = limits.PAYLOAD_BYTES
        _check(bench, "a model's reply", most, lambda size: _one(prompt=f"bytes {size}"), _mib(most))
        _check(bench, "an attachment", most, attaching, _mib(most))


def data_files(bench):
    def prose(size):
        row = f'7,"It\'s {"word, " * 30}🙂"\n'  # one emoji makes Python use four bytes for every character
        return _loading(bench, "a.csv", "id,text\n" + row * (size // len(row.encode())))

    def cells(size):
        return _loading(bench, "a.csv", "a,b,c,d,e\n" + "ab,cd,ef,gh,ij\n" * (size // 5))

    def json_rows(size):
        return _loading(bench, "a.jsonl", '{"a": "bc", "d": "ef", "g": "hi"}\n' * size)

    def yaml_values(size):
        return _loading(bench, "a.yaml", "- a: bc\n" * (size // 3))

    _check(bench, "a CSV file", limits.TEXT_BYTES, prose, _mib(limits.TEXT_BYTES))
    _check(bench, "a CSV file", limits.VALUES, cells, f"{limits.VALUES:,} cells", past=10_000_000)
    _check(bench, "a JSON Lines file", limits.ROWS, json_rows, f"{limits.ROWS:,} lists and mappings")
    _check(bench, "a YAML file", limits.YAML_NODES, yaml_values, f"{limits.YAML_NODES:,} keys", past=12_000_000)


def workbooks(bench):
    def workbook(size):
        _write_workbook(bench.folder / "a.xlsx", [list("abcde"), *[["word"] * 5] * (size // 5)])
        return _one(value="{{ load('a.xlsx') }}")

    _check(bench, "a workbook", limits.VALUES, workbook, f"{limits.VALUES:,} cells")


def _write_workbook(path, rows):
    """As XML, since a library takes longer to write this many cells than ditto takes to read them."""
    cells = ("".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) for row in rows)
    link = '<Relationships><Relationship Id="r" Type="' + _RELATIONSHIPS + '/{}" Target="{}"/></Relationships>'
    sheets = '<sheets><sheet name="A" r:id="r"/></sheets>'
    parts = {
        "_rels/.rels": link.format("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": link.format("worksheet", "worksheets/a.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{_RELATIONSHIPS}">{sheets}</workbook>',
        "xl/worksheets/a.xml": f"<worksheet><sheetData><row>{'</row><row>'.join(cells)}</row></sheetData></worksheet>",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)


def workflows(bench):
    def workflow(size):
        task = "- id: t{0:06}\n  parallel: true\n  value: Number {0:06}" + " word" * 25 + "\n"
        return "concurrency: 64\ntasks:\n" + "".join(map(task.format, range(size // len(task.format(0)))))

    _check(bench, "a workflow", limits.WORKFLOW_BYTES, workflow, _mib(limits.WORKFLOW_BYTES), refusal_status=2)


def changes(bench):
    def workflow(size):
        shutil.rmtree(bench.folder / "out", ignore_errors=True)
        command = f"mkdir out; yes {'word' * 10} | head -c {size} > out/a.txt || true"
        return _one(run=command, write_scope="out/", verify=[{"run": "true"}])

    _check(bench, "one step's changes", limits.PAYLOAD_BYTES, workflow, _mib(limits.PAYLOAD_BYTES))


def items(bench):
    def workflow(size):
        axes = {"a": "{{ range(100) }}", "b": f"{{{{ range({size // 100}) }}}}"}
        return {"concurrency": 64, **_one(for_each=axes, value=1)}

    _check(bench, "a `for_each`", limits.TASKS, workflow, f"{limits.TASKS:,} items")


BENCHMARKS = (texts, replies, data_files, workbooks, workflows, changes, items)
