"""The largest input that is accepted. docs/files.md states each of these."""

MAX_BYTES = 32 * 2**30
MAX_WORKBOOK_BYTES = 2 * 2**30
MAX_WORKBOOK_CELLS = 60_000_000
MAX_TABLE_ROWS = 100_000_000
MAX_COLUMNS = 5_000
MAX_CATEGORIES = 10_000
MAX_COLUMN_BYTES = 2 * 10**9
MAX_LINE_BYTES = 2**20

# Real tables shrink 3 to 30 times when packed. Small files may shrink by any amount.
MAX_PACKING_RATIO = 200
FREELY_UNPACKED_BYTES = 64 * 2**20
