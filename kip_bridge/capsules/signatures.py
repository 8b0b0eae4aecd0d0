"""Ed25519 signatures of a Capsule's digest. A public key is `ed25519:` and 64 hex digits."""

import re
from typing import Any, Self

from kip_bridge.capsules.integrity import DIGEST_PROFILE
from kip_bridge.errors import KipError
from kip_bridge.limits import CAPSULE_SIGNATURES
from kip_bridge.schema.values import Json, brief, violation

PROOF_PROFILE = "ed25519"
_PREFIX = f"{PROOF_PROFILE}:"
_is_public_key = re.compile(_PREFIX + "[0-9a-f]{64}").fullmatch
_is_signature = re.compile("[0-9a-f]{128}").fullmatch


def _message(content_digest: str) -> bytes:
    """The prefix keeps a signature from standing for anything but a Capsule."""
    return f"KIP-Cognitive-Capsule {DIGEST_PROFILE} {content_digest}".encode()


class SigningKey:
    """A private key. It is never stored in a knowledge base."""

    def __init__(self, pem: bytes) -> None:
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        try:
            key = load_pem_private_key(pem, None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise violation(
                "That is not an unencrypted Ed25519 private key in PEM form; "
                "`koinii capsule keygen` makes one."
            )
        self._key = key
        self.pem = pem
        self.public_key = _PREFIX + key.public_key().public_bytes_raw().hex()

    @classmethod
    def generate(cls) -> Self:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
        from cryptography.hazmat.primitives.serialization import (
            Encoding,
            NoEncryption,
            PrivateFormat,
        )

        key = Ed25519PrivateKey.generate()
        return cls(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))

    def sign(self, capsule: Json) -> Json:
        """A copy of the Capsule with this key's signature among the others."""
        integrity = capsule["integrity"]
        signature = self._key.sign(_message(integrity["content_digest"])).hex()
        entry = {"suite": PROOF_PROFILE, "public_key": self.public_key, "signature": signature}
        others = [each for each in integrity.get("signatures", ()) if each != entry]
        return {**capsule, "integrity": {**integrity, "signatures": [*others, entry]}}


def need_public_key(key: object) -> str:
    if isinstance(key, str) and _is_public_key(key):
        return key
    # What was given is not repeated, since it may be the private key.
    raise violation(f"A public key is {_PREFIX} and 64 hex digits, as `keygen` printed it.")


def signers_of(capsule: Json) -> list[str]:
    """The public key of each signature. One that does not verify spoils the Capsule."""
    integrity = capsule["integrity"]
    signatures = integrity.get("signatures", [])
    if not isinstance(signatures, list) or len(signatures) > CAPSULE_SIGNATURES:
        message = f"signatures must be an array of at most {CAPSULE_SIGNATURES}."
        raise KipError("ProofInvalid", message)
    return [_signer(each, integrity["content_digest"]) for each in signatures]


def _signer(entry: Any, content_digest: str) -> str:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    if not (
        isinstance(entry, dict)
        and entry.keys() == {"suite", "public_key", "signature"}
        and entry["suite"] == PROOF_PROFILE
        and _is_public_key(key := str(entry["public_key"]))
        and _is_signature(signature := str(entry["signature"]))
    ):
        raise KipError(
            "ProofInvalid",
            f"The signature {brief(entry)} cannot be checked; it needs the suite {PROOF_PROFILE}, "
            "a public_key and a signature. Get a copy that is signed so, or unsigned.",
        )
    try:
        public = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key.removeprefix(_PREFIX)))
        public.verify(bytes.fromhex(signature), _message(content_digest))
    except (InvalidSignature, ValueError):
        message = f"The signature by {key} is not of this content; get an unaltered copy."
        raise KipError("ProofInvalid", message) from None
    return key


def need_signer(signers: list[str], wanted: str) -> None:
    if need_public_key(wanted) not in signers:
        found = f"by {', '.join(signers)}" if signers else "by no one"
        message = f"The Capsule is signed {found}, not by {wanted}; get a copy that it signed."
        raise KipError("SignerUnknown", message)
