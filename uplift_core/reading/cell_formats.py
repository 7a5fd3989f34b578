"""How a workbook shows its cells, which calamine does not tell: 1170 may be known as 00001170."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import IO
from xml.etree import ElementTree

import xlrd

Place = tuple[int, int]
Span = tuple[Place, Place]
# A KeyError is a missing member of the archive.
FORMAT_ERRORS = (KeyError, ElementTree.ParseError, xlrd.XLRDError, xlrd.compdoc.CompDocError)

TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.')
CONDITION = re.compile(r"\[(<=?)(\d+)\]")
MERGED = re.compile(rb"""mergeCell +ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""")
PIECE_BYTES = 2**20
PLAIN_LITERALS = " -+()/:"
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ODS_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
ODS_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
ODS_SIGNS = re.compile(rb'rows-spanned="(?!1")|min-integer-digits="(?![01]")|embedded-text')


@dataclass(frozen=True)
class Looks:
    """Places are (row, column), from 0.

    masks    the number format of each cell that is shown as a code
    merged   the merged ranges, or None for a binary format, whose ranges calamine gives
    """

    masks: dict[Place, str] = field(default_factory=dict)
    merged: list[Span] | None = None


def sheet_looks(path: str, sheet: str) -> Looks:
    """The cells are gone through only if the workbook has a format that needs it."""
    if _is_compound_file(path):
        return Looks(_xls_masks(path, sheet))
    with zipfile.ZipFile(path) as archive:
        members = archive.namelist()
        if "content.xml" in members:
            return _ods_looks(archive, sheet)
        if "xl/workbook.xml" not in members:
            return Looks()
        member = _xlsx_member(archive, sheet)
        masks = _xlsx_masks(archive, member) if "xl/styles.xml" in members else {}
        return Looks(masks, _xlsx_merged(archive, member))


def masked(number: int, mask: str) -> str:
    """A whole number as a format such as 00000-0000 or "C"000 shows it."""
    digits = str(number)
    for below, pieces in _sections(mask) if number >= 0 else ():
        if number < below:
            return _filled(digits, pieces)
    return digits


def is_code_mask(mask: str) -> bool:
    """Whether it pads a number, or puts text before or among its digits. A unit comes after."""
    sections = _sections(mask)
    pieces = sections[-1][1] if sections else ()
    digits = [piece for piece in pieces if isinstance(piece, int)]
    has_text = len(digits) < len(pieces)
    return bool(digits) and (sum(digits) > 1 or (has_text and isinstance(pieces[-1], int)))


@lru_cache(maxsize=256)
def _sections(mask: str) -> tuple[tuple[float, tuple[str | int, ...]], ...]:
    """Each section's upper bound and pieces: text, 1 for a digit always shown, 0 for another.

    Empty for the formats of amounts and dates.
    """
    sections, below = [], float("inf")
    pieces: list[str | int] = []
    for token in [*TOKEN.findall(mask), ";"]:
        if token == ";":
            sections.append((below, tuple(pieces)))
            if below == float("inf"):  # The rest is for negative numbers, zero and text.
                break
            below, pieces = float("inf"), []
        elif token in ("0", "#", "?"):
            pieces.append(int(token == "0"))
        elif limit := CONDITION.fullmatch(token):
            below = int(limit[2]) + (limit[1] == "<=")
        elif token[0] in '"\\' or token in PLAIN_LITERALS:
            pieces.append(token[1:] if token[0] == "\\" else token.strip('"'))
        elif token[0] not in "[_*":
            return ()
    return tuple(sections)


def _filled(digits: str, pieces: tuple[str | int, ...]) -> str:
    """From the right. The first place takes all the digits that are left."""
    first = next((at for at, piece in enumerate(pieces) if isinstance(piece, int)), None)
    if first is None:
        return digits
    shown = []
    for at, piece in reversed(list(enumerate(pieces))):
        if isinstance(piece, str):
            shown.append(piece)
        else:
            taken = digits if at == first else digits[-1:]
            digits = digits.removesuffix(taken)
            shown.append(taken or "0" * piece)
    return "".join(reversed(shown)).strip()


def _is_compound_file(path: str) -> bool:
    """An .xls file can hold a zip archive, its theme, near its end."""
    with io.FileIO(path) as file:
        return file.read(2) != b"PK"


def _xls_masks(path: str, name: str) -> dict[Place, str]:
    options = {"formatting_info": True, "on_demand": True, "ignore_workbook_corruption": True}
    with xlrd.open_workbook(path, logfile=io.StringIO(), **options) as book:
        formats = (book.format_map.get(style.format_key) for style in book.xf_list)
        by_style = _code_masks([(each and each.format_str) or "" for each in formats])
        if not by_style:
            return {}
        sheet = book.sheet_by_name(name)
        return {
            (row, column): by_style[style]
            for row in range(sheet.nrows)
            for column in range(sheet.ncols)
            if (style := sheet.cell_xf_index(row, column)) in by_style
        }


def _code_masks(by_style: list[str]) -> dict[int, str]:
    return {style: mask for style, mask in enumerate(by_style) if is_code_mask(mask)}


def _xlsx_masks(archive: zipfile.ZipFile, member: str) -> dict[Place, str]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {f.get("numFmtId"): f.get("formatCode", "") for f in styles.iterfind("*/{*}numFmt")}
    used = styles.iterfind("{*}cellXfs/{*}xf")
    by_style = _code_masks([formats.get(style.get("numFmtId"), "") for style in used])
    if not by_style:
        return {}
    masks, row = {}, -1
    with archive.open(member) as file:
        for element in _elements(file, "}row"):
            # Writers may leave out the address of whatever follows the one before.
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")
                column = _column_number(letters) if letters else column + 1
                if mask := by_style.get(int(cell.get("s", 0))):
                    masks[row, column] = mask
    return masks


def _xlsx_merged(archive: zipfile.ZipFile, member: str) -> list[Span]:
    """Searched for as bytes, since parsing the cells above them would take as long again."""
    found, rest = [], b""
    with archive.open(member) as file:
        while piece := file.read(PIECE_BYTES):
            whole_tags, _, rest = (rest + piece).rpartition(b">")
            found += MERGED.findall(whole_tags)
    return [
        ((int(top) - 1, _column_number(left)), (int(bottom) - 1, _column_number(right)))
        for left, top, right, bottom in (map(bytes.decode, each) for each in found)
    ]


def _xlsx_member(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("*/{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.get("Target", "") for each in links if each.get("Id") == link)
    path = posixpath.normpath(posixpath.join("/xl", target.removeprefix("xl/"))).lstrip("/")
    return next((each for each in archive.namelist() if each.lower() == path.lower()), path)


@cache
def _column_number(letters: str) -> int:
    return sum(26**at * (ord(letter) - 64) for at, letter in enumerate(reversed(letters))) - 1


def _elements(file: IO[bytes], tag_ending: str) -> Iterator[ElementTree.Element]:
    for _, element in ElementTree.iterparse(file):
        if element.tag.endswith(tag_ending):
            yield element
            element.clear()


def _ods_looks(archive: zipfile.ZipFile, name: str) -> Looks:
    """OpenDocument stores the text that each cell shows, which gives its mask."""
    masks: dict[Place, str] = {}
    merged: list[Span] = []
    members = {"content.xml", "styles.xml"}.intersection(archive.namelist())
    if not any(ODS_SIGNS.search(archive.read(member)) for member in members):
        return Looks(masks, merged)
    with archive.open("content.xml") as file:
        for (row, column), cell in _ods_cells(file, name):
            if (rows := int(cell.get(f"{ODS_TABLE}number-rows-spanned", 1))) > 1:
                merged.append(((row, column), (row + rows - 1, column)))
            shown = "".join(
                text for line in cell.iterfind(f"{ODS_TEXT}p") for text in line.itertext()
            )
            value = cell.get(f"{ODS_OFFICE}value", "")
            if value.isdigit() and re.fullmatch(r'[^.,"]*\d', shown) and shown != value:
                mask = re.sub(r"\D+", r'"\g<0>"', re.sub(r"\d", "0", shown))
                is_grouped = re.fullmatch(r"[1-9]\d{0,2}([\s'’]\d{3})+", shown)
                if not is_grouped and masked(int(value), mask) == shown:
                    masks[row, column] = mask
    return Looks(masks, merged)


def _ods_cells(file: IO[bytes], name: str) -> Iterator[tuple[Place, ElementTree.Element]]:
    """Those that hold something. A run of equal rows or cells is stored once."""
    row, is_wanted = 0, False
    for event, element in ElementTree.iterparse(file, ("start", "end")):
        if (event, element.tag) == ("start", f"{ODS_TABLE}table"):
            is_wanted = element.get(f"{ODS_TABLE}name") == name
        elif (event, element.tag) == ("end", f"{ODS_TABLE}table-row"):
            rows, column = int(element.get(f"{ODS_TABLE}number-rows-repeated", 1)) * is_wanted, 0
            for cell in element:
                columns = int(cell.get(f"{ODS_TABLE}number-columns-repeated", 1))
                for down in range(row, row + rows) if len(cell) else ():
                    yield from (((down, at), cell) for at in range(column, column + columns))
                column += columns
            row += rows
            element.clear()
