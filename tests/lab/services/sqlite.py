"""Makes SQLite stand in for a database server."""

from typing import Any


def queue_writers() -> None:
    """Take SQLite's write lock at a transaction's first write, and wait for it.

    oslo.db opens with a deferred BEGIN. Such a transaction fails at once with "database is locked" if it
    reads, someone else commits, and then it writes. Reading outside the transaction gives READ COMMITTED,
    which OpenStack supports.
    """
    from sqlalchemy import Engine, event

    def connect(connection: Any, record: Any) -> None:
        connection.execute("PRAGMA busy_timeout = 600000")  # waiting is unfair, and long on a busy machine
        connection.execute("PRAGMA journal_mode = WAL")

    def execute(_: Any, cursor: Any, statement: str, parameters: Any, context: Any, many: bool) -> Any:
        if statement.startswith("BEGIN"):
            return "SELECT 1", parameters
        query = getattr(getattr(context, "compiled", None), "statement", None)
        reads = statement.lstrip("( \n")[:6].upper() in ("SELECT", "PRAGMA")
        locks = not reads or getattr(query, "_for_update_arg", None) is not None
        if locks and not cursor.connection.in_transaction:
            cursor.execute("BEGIN IMMEDIATE")
        return statement, parameters

    event.listen(Engine, "connect", connect)
    event.listen(Engine, "before_cursor_execute", execute, retval=True)


def pool_connections() -> None:
    """Otherwise oslo.db reconnects, and SQLite parses the schema again, for every transaction."""
    import sqlalchemy

    create = sqlalchemy.create_engine

    def pooled(url: Any, **options: Any) -> Any:
        if options.get("poolclass") is sqlalchemy.NullPool:
            options.update(poolclass=sqlalchemy.QueuePool, pool_size=20, max_overflow=-1, pool_use_lifo=True)
        return create(url, **options, query_cache_size=5000)  # Neutron has more queries than the usual 500

    sqlalchemy.create_engine = pooled
