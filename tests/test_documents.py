"""PDFs, Word files and workbooks."""

import datetime
import json
import sys
import zlib

import pytest
from docx.oxml.parser import parse_xml
from support.documents import part_of, pdf, with_part, word, workbook
from support.servers import Response, calling

from ditto.errors import Failure
from ditto.formats import data_files, documents

SHEET = "xl/worksheets/sheet1.xml"
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
MIB = 1024 * 1024


def value_of(project, template, **options):
    return project.run(json.dumps({"tasks": [{"id": "a", "value": template}]}), **options)


def test_a_pdf_gives_its_text_and_its_pages(project):
    project.write("a.PDF", pdf(["Café one\nwell-\nknown", "", "Two"]))
    done = value_of(project, ["{{ read('a.PDF') }}", "{{ file('a.PDF').text }}", "{{ files('*.PDF')[0].pages }}"])
    text = "Café one\nwell-\nknown\n\nTwo\n"
    assert done.output == [text, text, ["Café one\nwell-\nknown", "", "Two"]]


def test_a_changed_pdf_is_a_changed_source(project):
    project.write("a.pdf", pdf(["One"]))
    assert value_of(project, "{{ file('a.pdf').pages }}").output == ["One"]
    project.write("a.pdf", pdf(["Two"]))
    assert "a.pdf (read by a)" in project.resume().err
    assert project.resume("--from", "a").output == ["Two"]


def test_a_word_file_gives_markdown_with_nothing_left_out():
    def fill(document):
        document.add_heading("Terms", 2)
        paragraph = document.add_paragraph("Pay\tin ")
        for xml in (
            f"<w:del {W}><w:r><w:delText>60</w:delText></w:r></w:del>",
            f"<w:ins {W}><w:r><w:t>30</w:t></w:r></w:ins>",
            f'<w:sdt {W}><w:sdtContent><w:r><w:t xml:space="preserve"> days</w:t></w:r></w:sdtContent></w:sdt>',
            f'<w:r {W}><w:footnoteReference w:id="2"/></w:r>',
        ):
            paragraph._p.append(parse_xml(xml))
        document.add_paragraph("By post", style="List Bullet")
        for cell, text in zip(document.add_table(2, 2)._cells, ["Fee", "Due", "a|b", "May"], strict=True):
            cell.text = text

    notes = f'<w:footnotes {W}><w:footnote w:id="2"><w:p><w:r><w:t>Net.</w:t></w:r></w:p></w:footnote></w:footnotes>'
    assert documents.text_of(with_part(word(fill), "word/footnotes.xml", [notes.encode()]), "a.docx") == (
        "## Terms\n\nPay\tin 30 days[^f2]\n\n- By post\n\n| Fee | Due |\n| --- | --- |\n| a\\|b | May |\n\n[^f2]: Net.\n"
    )


def test_word_formatting_that_carries_meaning_is_kept():
    def fill(document):
        paragraph = document.add_paragraph("10")
        paragraph.add_run("6").font.superscript = True
        paragraph.add_run(" of H").font.strike = False
        paragraph.add_run("2").font.subscript = True
        for text in (" by ", "May "):
            paragraph.add_run(text).font.strike = True
        document.styles.add_style("Gone", 2).font.double_strike = True
        paragraph = document.add_paragraph()
        paragraph.add_run("Old ", "Gone")
        link = document.part.relate_to("https://a.example/t", f"{RELATIONSHIPS}/hyperlink", is_external=True)
        for xml in (
            f'<w:hyperlink {W} xmlns:r="{RELATIONSHIPS}" r:id="{link}"><w:r><w:t>terms</w:t></w:r></w:hyperlink>',
            f'<w:r {W}><w:instrText> HYPERLINK "https://b.example" </w:instrText><w:t>more</w:t></w:r>',
        ):
            paragraph._p.append(parse_xml(xml))

    assert documents.text_of(word(fill), "a.docx") == (
        "10<sup>6</sup> of H<sub>2</sub> ~~by May~~\n\n~~Old~~ [terms](https://a.example/t)<https://b.example> more\n"
    )


@pytest.mark.parametrize("name", ["a.doc", "a.ODT"])
def test_another_word_processor_file_is_to_be_saved_as_docx(name):
    with pytest.raises(Failure, match=r"save it as \.docx"):
        documents.text_of(b"\xd0\xcf", name)


def test_tools_give_the_same_text(project, model, web):
    project.write("a.pdf", content := pdf(["The key is zq81-Lp0x-77Tw"]))
    project.write(".env", "API_TOKEN=zq81-Lp0x-77Tw")
    project.append("ditto.yaml", "network: {allow: [127.0.0.1]}\n")
    png = Response(b"\x89PNG\0", headers={"content-type": "image/png"})
    web.answer = lambda asked: (
        png if asked.path == "/png" else Response(content, headers={"content-type": "application/pdf"})
    )
    model.answer = calling(
        ("read_file", {"path": "a.pdf"}), ("fetch", {"url": web.url}), ("fetch", {"url": f"{web.url}/png"})
    )
    done = project.run("{agents: {x: {tools: [read_file, fetch]}}, tasks: [{id: a, agent: x, prompt: go}]}")
    assert json.loads(done.output) == [*["The key is ***\n"] * 2, "Error: the download is image/png, which is not text"]


def test_every_cell_of_a_workbook_is_read_as_text():
    def fill(book, sheet):
        sheet.write_row(3, 9, [501, 21341234], book.add_format({"num_format": "00000"}))
        sheet.write_number(3, 10, 21341234, book.add_format({"num_format": "00000\\-0000"}))
        sheet.write_formula(3, 11, "=1+2", None, 3)
        sheet.write_formula(3, 12, "=1/0", None, "#DIV/0!")

    moment = datetime.datetime(2026, 3, 1, 9, 30)
    values = ["007", 7, 0.1 + 0.2, 123456789012345, True, moment.date(), moment, moment.time(), " x "]
    [record] = data_files.load(workbook(fill, Orders=[["Orders"], [], list("abcdefghijklm"), values]), "t.xlsx")
    assert list(record.values()) == [
        *("007", "7", "0.3", "123456789012345", "true", "2026-03-01", "2026-03-01T09:30:00", "09:30:00", "x"),
        *("00501", "02134-1234", "3", "#DIV/0!"),
    ]


def test_one_of_several_sheets_must_be_named(project):
    project.write("t.xlsx", workbook(North=[["n"], ["x"]], South=[["s"], ["y"]], Blank=[]))
    assert value_of(project, "{{ load('t.xlsx', sheet='south') }}").output == [{"s": "y"}]
    with pytest.raises(Failure, match="has the sheets 'North', 'South'; load it with sheet="):
        data_files.load((project / "t.xlsx").read_bytes(), "t.xlsx")


def test_a_written_workbook_holds_no_formula_and_loads_again(project):
    texts = ["=1+1", "{=A1}", "007", "@bob", "http://a.example", "<r><t>x</t></r>", "_x000D_", "Zoë\n垮"]
    values = [*texts, 10**18 + 1, 1.5, True, {"k": 1}]
    project.write("rows.json", [{"=a": value} for value in values])
    workflow = """tasks: [{id: a, value: "{{ load('rows.json') }}", write: out.xlsx}]"""
    assert project.run(workflow).code == 0
    content = (project / "out.xlsx").read_bytes()
    assert b"<f" not in part_of(content, SHEET) and b"<v>1.5</v>" in part_of(content, SHEET)
    assert [row["=a"] for row in data_files.load(content, "out.xlsx")] == [
        *texts,
        str(10**18 + 1),
        "1.5",
        "true",
        '{"k": 1}',
    ]
    assert project.ditto("run", "w.yaml", "--check").code == 0


def test_a_cell_is_never_cut_short():
    with pytest.raises(Failure, match="row 2 passes a sheet's limit of 32,767 characters"):
        data_files.serialize([{"a": "x" * 40_000}], "t.xlsx")


def small_workbook():
    return workbook(A=[["a"], ["x"]])


def with_far_cell(row, column):
    return workbook(lambda book, sheet: sheet.write(row, column, "x"), A=[["a"]])


def without_formula_value():
    content = workbook(A=[["a"], ["=1+1"]])
    return with_part(content, SHEET, [part_of(content, SHEET).replace(b"</f><v>0</v>", b"</f><v/>")])


def inflating_pdf():
    packer = zlib.compressobj(1)
    block = packer.compress(b" " * 16 * MIB) + packer.flush(zlib.Z_FULL_FLUSH)
    more = packer.compress(b" " * 16 * MIB) + packer.flush(zlib.Z_FULL_FLUSH)
    return pdf([zlib.compress(block + more * 100)], stream_keys=b"/Filter [/FlateDecode /FlateDecode]")


LOCKED = b"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >>" % (b"11" * 32, b"22" * 32)
ENCRYPTED_OFFICE = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
BAD_FILES = {
    "scan.pdf": (
        lambda: pdf([b"0 0 9 9 re f"]),
        "may be a scan; give it to a model that sees images, with `attachments`",
    ),
    "cut.pdf": (lambda: pdf(["a"])[:60], "is damaged, or is not a PDF"),
    "locked.pdf": (lambda: pdf(["a"], LOCKED), "is encrypted"),
    "long.pdf": (lambda: pdf([""] * 10_001), "has 10,001 pages, more than the limit of 10,000"),
    "bomb.pdf": (inflating_pdf, "needs more than the limit of 1,024 MiB of memory"),
    "text.docx": (lambda: b"hello", "is damaged, or is not a Word file"),
    "locked.docx": (lambda: ENCRYPTED_OFFICE, "is encrypted"),
    "bomb.docx": (lambda: with_part(small_workbook(), "word/document.xml", [b" " * MIB] * 257), "unpacks to more than"),
    "cut.xlsx": (lambda: small_workbook()[:900], "is damaged, or is not a workbook"),
    "old.xlsx": (lambda: ENCRYPTED_OFFICE[:4], "is in an older Office format"),
    "wide.xlsx": (lambda: with_far_cell(3000, 2000), "spans more than the limit of 2,000,000 cells"),
    "vast.xlsx": (lambda: with_far_cell(1_048_575, 16_383), "spans more than the limit"),
    "formula.xlsx": (without_formula_value, "the formula in A2 has no saved value"),
}


def test_a_bad_file_fails_only_its_own_item(project):
    for name, (make, _) in BAD_FILES.items():
        project.write(f"in/{name}", make())
    project.write("in/good.pdf", pdf(["Fine"]))
    done = project.run("""
        tasks:
          - id: a
            for_each: "{{ files('in/*') }}"
            on_failure: continue
            value: "{{ load(item) if 'xlsx' in item.name else item.text }}"
    """)
    results = {each["item"]["name"]: each for each in done.json["tasks"]["a"]["results"]}
    assert results.pop("good.pdf")["output"] == "Fine\n"
    messages = {name: each["error"]["message"] for name, each in results.items()}
    assert {name: said for name, said in messages.items() if BAD_FILES[name][1] not in said} == {}


def without_the_extra():
    sys.modules.update(dict.fromkeys(("pypdfium2", "docx", "xlsxwriter")))


@pytest.mark.parametrize(
    ("task", "is_refused"),
    [
        ("value: \"{{ read('a.pdf') }}\"", True),
        ('value: "{{ load(inputs.sheet, skip=1) }}"', True),
        ("for_each: \"{{ files('*.pdf') }}\", value: '{{ item.text }}'", True),
        ("value: [{a: 1}], write: out.xlsx", True),
        ("for_each: \"{{ files('*.pdf') }}\", value: '{{ item.name }}'", False),
        ("prompt: \"{{ file('w.yaml').text }}\", attachments: \"{{ files('*.pdf') }}\"", False),
    ],
)
def test_a_missing_extra_is_reported_before_the_run(project, model, task, is_refused):
    project.write("a.pdf", pdf(["a"]))
    model.script("ok")
    workflow = f"inputs: {{sheet: {{default: t.xlsx}}}}\ntasks: [{{id: first, run: touch began}}, {{id: a, {task}}}]"
    done = project.run(workflow, setup=without_the_extra)
    assert ("needs the `documents` extra" in done.err, (project / "began").exists()) == (is_refused, not is_refused)
    assert done.code == (2 if is_refused else 0)
