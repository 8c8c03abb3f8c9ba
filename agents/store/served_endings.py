"""How often `ponder serve` has left a client with each conversation, known only by a digest."""

from ponder.agents.store.database import Store


def count_ending(store: Store, digest: bytes) -> None:
    count = "INSERT INTO served_endings VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1"
    store.writer.write(lambda db: db.execute(count, [digest]).rowcount)


async def times_served(store: Store, digest: bytes) -> int:
    await store.written()
    rows = store.read("SELECT times FROM served_endings WHERE digest = ?", digest)
    return int(rows[0][0]) if rows else 0
