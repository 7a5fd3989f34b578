"""Which encoding a text file is in."""

import codecs
import re
import shlex
from dataclasses import replace

import chardet

from uplift_core.errors import InputError
from uplift_core.reading import files
from uplift_core.reading.notes import Note, quoted
from uplift_core.reading.questions import Answer, Question, Unanswered
from uplift_core.reading.source import Part

UTF_8, WESTERN, TURKISH = "utf-8", "cp1252", "cp1254"
# By the name of Python's codec.
ENCODINGS = {
    UTF_8: "UTF-8",
    WESTERN: "Windows-1252 (Western European)",
    "cp1250": "Windows-1250 (Central European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1253": "Windows-1253 (Greek)",
    TURKISH: "Windows-1254 (Turkish)",
    "cp932": "Shift JIS (Japanese)",
    "gb18030": "GB 18030 (Chinese)",
    "cp949": "Windows-949 (Korean)",
    "utf-16": "UTF-16",
}
CANDIDATES = (*ENCODINGS, "ascii", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32")
SAME_AS_UTF_8 = ("ascii", "utf-8-sig")
SAMPLE_BYTES = 8 * 2**20
# A table has few words to go by, so an encoding with half the best one's score may be the true one.
CLOSE_CALL = 0.5
ACCENTED_CELL = re.compile(rb'[^,;\t"\r\n]{0,20}[\x80-\xff][^,;\t"\r\n]{0,20}')


def encoding_of(part: Part) -> str:
    """The name of a codec: the user's choice, or chardet's."""
    encoding = _codec(part.encoding) if part.encoding else _detected(part)
    return UTF_8 if encoding in SAME_AS_UTF_8 else encoding


def title(encoding: str) -> str:
    return ENCODINGS.get(encoding, encoding.upper())


def encoding_notes(encoding: str) -> tuple[Note, ...]:
    """Unicode cannot be mistaken, so it goes without saying."""
    remark = f"Text read as {title(encoding)}. If letters look wrong, choose another encoding"
    return () if encoding.startswith("utf") else (Note.remark(remark),)


def undecodable(part: Part, encoding: str) -> Unanswered:
    text = f"{part.label} has letters that are not {title(encoding)}. Which encoding is it in?"
    answers = [_answer(part, other) for other in ENCODINGS if other not in (encoding, "utf-16")]
    likely = WESTERN if encoding == UTF_8 else None
    asked = Question.of("encoding", text, *answers, column=part.file_name, recommended=likely)
    return Unanswered(asked)


def _codec(name: str) -> str:
    try:
        "a".encode(name)  # Unlike a look-up, this refuses codecs that are not for text.
    except (LookupError, ValueError):
        raise InputError(
            f"{quoted(name)} is not an encoding. Give one such as utf-8 or windows-1252."
        ) from None
    return codecs.lookup(name).name


def _detected(part: Part) -> str:
    with files.open_bytes(part) as file:
        sample = file.read(SAMPLE_BYTES + 1)
    ranking = chardet.detect_all(
        sample.replace(b"\x1b", b" "),  # A terminal's colour codes would pass for binary data.
        ignore_threshold=True,
        max_bytes=SAMPLE_BYTES,
        include_encodings=CANDIDATES,
        compat_names=False,
    )
    best, scores = ranking[0]["encoding"], {r["encoding"]: r["confidence"] for r in ranking}
    if best is None:
        raise InputError(
            f"{part.label} is not a table. Give a CSV file (plain, gzipped or zipped), an Excel "
            "workbook or a Parquet file."
        )
    if best != WESTERN and scores.get(WESTERN, -1) >= CLOSE_CALL * scores[best]:
        _ask_if_they_differ(part, sample, best)
    return best


def _ask_if_they_differ(part: Part, sample: bytes, rival: str) -> None:
    lines = (line for line in sample.splitlines() if not line.isascii())
    cells = (cell for line in lines for cell in ACCENTED_CELL.findall(line))
    cell = next((cell for cell in cells if _shown(cell, WESTERN) != _shown(cell, rival)), None)
    if cell is None:
        return
    text = (
        f"{part.label} does not say how its letters are encoded, and one cell can be "
        f"{_shown(cell, WESTERN)} or {_shown(cell, rival)}. Which is right?"
    )
    answers = [replace(_answer(part, name), label=_shown(cell, name)) for name in (WESTERN, rival)]
    # Turkish differs from Western only in taking the place of letters that few but Icelanders use.
    likely = rival if rival == TURKISH else WESTERN
    asked = Question.of("encoding", text, *answers, column=part.file_name, recommended=likely)
    raise Unanswered(asked)


def _shown(text: bytes, encoding: str) -> str:
    return '"' + text.decode(encoding, "replace").strip() + '"'


def _answer(part: Part, encoding: str) -> Answer:
    flags = f"--encoding {shlex.quote(f'{part.file_name}={encoding}')}"
    return Answer(encoding, f"It is {title(encoding)}", flags)
