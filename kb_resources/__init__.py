"""Data only: vocabularies and schema packages."""
