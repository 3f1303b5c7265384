"""What a file's name says of it. Nothing heavy is imported here, since every command asks."""

from pathlib import Path

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log", ".parquet", *WORKBOOK_SUFFIXES)


def is_clutter(path: Path) -> bool:
    """Whether an operating system or an editor left this file."""
    name = path.name.lower()
    return (
        name.startswith((".", "~$")) or name.endswith("~") or name in ("thumbs.db", "desktop.ini", "__macosx")
    )
