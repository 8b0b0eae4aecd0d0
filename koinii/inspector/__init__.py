"""The inspector: a read-only web page, and a report, that show why a team believes something."""
