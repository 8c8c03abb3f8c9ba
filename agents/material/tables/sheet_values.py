"""A workbook's true values, however they are displayed. It runs in a child, as it may abort."""

import csv
import io
import re

from ponder.agents import limits


def sheet_values(data: bytes) -> list[str]:
    """For each sheet that is not hidden: its name on one line, and then its rows as CSV."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    sheets = []
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        for each in workbook.sheets_metadata:
            if each.typ != SheetTypeEnum.WorkSheet or each.visible != SheetVisibleEnum.Visible:
                continue
            sheet, text = workbook.get_sheet_by_name(each.name), io.StringIO()
            rows = sheet.to_python(skip_empty_area=False)
            # A label that is merged down a column belongs to each of its rows.
            for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                for row in rows[top + 1 : bottom + 1]:
                    if left < len(row) and isinstance(rows[top][left], str):
                        row[left] = rows[top][left]
            margin = sheet.start[1] if sheet.start else 0
            csv.writer(text).writerows(map(_text_of, row[margin:]) for row in rows)
            sheets.append(f"{each.name}\n{text.getvalue()}")
    return sheets if sum(map(len, sheets)) <= limits.TABLE_BYTES else []


def _text_of(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = f"{cell:.15g}"  # As many digits as Excel keeps, and 3 rather than 3.0.
    return f"{text}0" if re.search(r"\.\d{3}$", text) else text  # 1.234 could be read as 1234.
