"""`ponder usage`: what has been spent, and what the ladders have saved."""

import textwrap
from argparse import Namespace
from contextlib import closing

from rich.cells import cell_len

from ponder.agents.config.file import read_config
from ponder.agents.files.paths import config_file
from ponder.agents.formats.receipt import Table, budget_lines, receipt_parts
from ponder.agents.store.database import Store
from ponder.agents.store.receipts import read_receipt
from ponder.cli.output import write


def run(options: Namespace) -> int:
    with closing(Store()) as store:
        receipt = read_receipt(store, options.since)
        if options.json:
            print(receipt.model_dump_json())
            return 0
        parts = list(receipt_parts(receipt))
        if (path := options.config or config_file()).exists():
            parts += budget_lines(store, read_config(path).budget)
    texts = (textwrap.fill(part, 80) if isinstance(part, str) else _aligned(part) for part in parts)
    write("\n\n".join(texts) + "\n")
    return 0


def _aligned(table: Table) -> str:
    first, *widths = (max(map(cell_len, column)) for column in zip(*table, strict=True))
    return "\n".join(
        "  ".join([name + " " * (first - cell_len(name)), *map(str.rjust, figures, widths)])
        for name, *figures in table
    )
