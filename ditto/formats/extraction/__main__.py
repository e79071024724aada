"""Reads the file from stdin, within limits on memory and time, and prints JSON."""

import json
import resource
import sys
from contextlib import suppress

from ditto import limits
from ditto.errors import Code, Failure
from ditto.formats.extraction import pdf, word, workbook
from ditto.formats.extraction.refusals import check_size

_FORMATS = {".pdf": (pdf.pages, "PDF"), ".docx": (word.text, "Word file"), ".xlsx": (workbook.sheets, "workbook")}


def main(suffix: str, seconds: int) -> None:
    for kind, most in (
        (resource.RLIMIT_AS, limits.DOCUMENT_MEMORY),
        (resource.RLIMIT_CPU, seconds),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError, OSError):  # a lower limit is already in force
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    parse, noun = _FORMATS[suffix]
    try:
        printed = json.dumps({"found": parse(sys.stdin.buffer.read())}, ensure_ascii=False).encode(errors="replace")
        check_size(len(printed))
    except Failure as failure:
        printed = json.dumps({"code": failure.code, "refusal": failure.message}).encode()
    except MemoryError:
        raise
    except Exception as error:  # a parser may raise anything for a damaged file
        refusal = f"is damaged, or is not a {noun} ({str(error)[:200]})"
        printed = json.dumps({"code": Code.INVALID_SOURCE, "refusal": refusal}).encode()
    sys.stdout.buffer.write(printed)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
