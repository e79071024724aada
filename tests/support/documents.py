"""Makes PDFs, Word files and workbooks."""

import io
import zipfile

import docx
import xlsxwriter


def pdf(pages, trailer=b"", stream_keys=b""):
    """Each page is its text, or the bytes of its content stream."""
    kids = b" ".join(b"%d 0 R" % (4 + 2 * number) for number in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%s] /Count %d >>" % (kids, len(pages)),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for page in pages:
        if isinstance(page, str):
            lines = b" ".join(b"(%s) '" % line.encode("cp1252") for line in page.splitlines())
            page = b"BT /F1 10 Tf 12 TL 40 800 Td %s ET" % lines
        about = b"/MediaBox [0 0 595 842] /Resources << /Font << /F1 3 0 R >> >> /Contents %d 0 R" % (len(objects) + 2)
        objects.append(b"<< /Type /Page /Parent 2 0 R %s >>" % about)
        objects.append(b"<< /Length %d %s >>\nstream\n%s\nendstream" % (len(page), stream_keys, page))
    content, index = bytearray(b"%PDF-1.4\n"), bytearray(b"0000000000 65535 f \n")
    for number, body in enumerate(objects, start=1):
        index += b"%010d 00000 n \n" % len(content)
        content += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    ending = b"xref\n0 %d\n%strailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n"
    return bytes(content + ending % (size, index, size, trailer, len(content)))


def word(fill):
    document, content = docx.Document(), io.BytesIO()
    fill(document)
    document.save(content)
    return content.getvalue()


def workbook(fill=None, **sheets):
    """Each sheet is its rows. `fill` is then given the workbook and its first sheet."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "default_date_format": "d/m/yy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if fill:
            fill(book, book.worksheets()[0])
    return content.getvalue()


def part_of(archive, name):
    return zipfile.ZipFile(io.BytesIO(archive)).read(name)


def with_part(archive, name, pieces):
    """The archive with one part replaced by these pieces of bytes."""
    old, content = zipfile.ZipFile(io.BytesIO(archive)), io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for each in dict.fromkeys([*old.namelist(), name]):
            with new.open(each, "w") as part:
                part.writelines(pieces if each == name else [old.read(each)])
    return content.getvalue()
