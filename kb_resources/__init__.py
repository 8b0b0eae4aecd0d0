"""Data only: vocabularies as s-expression files, and schema packages."""
