"""How much ponder takes. Each limit lies above real use, and docs/limits.md lists them."""

from ponder.agents.errors import BadInput

MB = 1_000_000

MESSAGE_CHARACTERS = 1_000_000
IMAGE_BYTES = 5 * MB
KEPT_CHARACTERS = 100_000
ATTACHMENTS = 50
ATTACHED_CHARACTERS = 20_000_000
COMMAND_OUTPUT_BYTES = 1 * MB
HISTORY_IMAGE_BYTES = 10 * MB
"""Of the images that are sent again with a later message, as base64."""

DOCUMENT_BYTES = 50 * MB
DOCUMENT_CHARACTERS = 10_000_000
TABLE_BYTES = 100 * MB
"""And as many characters: a table is never sent whole."""
TEXT_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson")
UNPACKED_BYTES = 300 * MB
"""Of an Office, OpenDocument or EPUB file, each of which is a zip archive."""
CONVERSION_SECONDS = 60
CONVERSION_MEMORY_BYTES = 2_000 * MB
FOLDER_FILES = 200_000
INDEXED_TEXT_BYTES = 5 * MB
WEB_PAGE_BYTES = 20 * MB
WEB_PAGE_SECONDS = 30
REDIRECTS = 10

SETTINGS_BYTES = 1 * MB
DATA_BYTES = 100 * MB
JSON_VALUES = 5_000_000
EXPORT_BYTES = 500 * MB
EXPORT_VALUES = 25_000_000
IMPORTED_TURNS = 50_000
"""Of one conversation."""
QUESTIONS = 500_000

REQUEST_BYTES = 20 * MB
REQUEST_SECONDS = 60
"""For a request's body to arrive."""
REQUESTS_AT_ONCE = 256

NESTING = 120
"""Of JSON and TOML. A tree of thought takes two levels a thought, and the store reads back 200."""
AGENT_DEPTH = 20
STATES = 500
STATE_DEPTH = 10
TRANSITIONS = 5_000
STEPS = 50_000
STEP_DEPTH = 150


def most_bytes(name: str) -> int:
    return TABLE_BYTES if name.lower().endswith(TEXT_TABLES) else DOCUMENT_BYTES


def most_characters(name: str) -> int:
    return TABLE_BYTES if name.lower().endswith(TEXT_TABLES) else DOCUMENT_CHARACTERS


def check_length(text: str, what: str = "The message") -> None:
    if len(text) > MESSAGE_CHARACTERS:
        raise BadInput(f"{what} is longer than {MESSAGE_CHARACTERS:,} characters, the limit.")
