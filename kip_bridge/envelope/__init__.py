"""The request and response envelopes: batches, ingestion, receipts and idempotency."""
