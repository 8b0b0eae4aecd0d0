"""What each page shows, as JSON. Cost follows the size of the page, not of the store."""
