"""Where a knowledge base lives: one small interface, and a module for each database."""

from contexts.store.base import Row, Store

__all__ = ["Row", "Store"]
