"""Receipts: what a transaction came to, sealed by a digest."""

from kip_bridge.digests import digest
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import transaction_id
from kip_bridge.store.transaction import Transaction


def receipt_digest(receipt: Json) -> str:
    unsealed = ("receipt_digest", "proofs")
    return digest({name: value for name, value in receipt.items() if name not in unsealed})


def receipt_for(tx: Transaction, summary: Json) -> Json:
    space_id = tx.principal.space_id
    receipt = {
        "status": "committed" if tx.entries else "no_effect",
        "space_id": space_id,
        "snapshot_seq": tx.seq - 1,
        "transaction_class": "cognitive",
        "request_digest": tx.request_digest,
        "schema_environment_version": tx.snapshot.schema_version,
        "change_summary": summary,
        "origin": {"principal_id": tx.principal.id},
    }
    if tx.entries:
        receipt.update(
            tx_id=transaction_id(tx.seq, space_id), space_seq=tx.seq, committed_at=tx.now
        )
    return {**receipt, "receipt_digest": receipt_digest(receipt)}
