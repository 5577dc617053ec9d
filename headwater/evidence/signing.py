"""The workspace's key, and a signature that leaves no byte of the file free to change."""

from __future__ import annotations

import asyncio
import hashlib
import io
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from asn1crypto import cms
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from pyhanko.keys import load_certs_from_pemder_data, load_private_key_from_pemder_data
from pyhanko.pdf_utils import embed
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.pdf_utils.writer import copy_into_new_writer
from pyhanko.sign import fields, signers
from pyhanko.sign.validation.generic_cms import validate_sig_integrity
from pyhanko.sign.validation.pdf_embedded import EmbeddedPdfSignature
from pyhanko_certvalidator.registry import SimpleCertificateStore

from headwater.results.evidence import Signer
from store.errors import DamagedError, HeadwaterError
from store.files import sha256

KEY_FILE = "signing-key.pem"
_DIGEST = "sha256"
_LONGEST_NAME_BYTES = 64

# pyHanko logs a traceback for a damaged file, which is reported here in a sentence.
logging.getLogger("pyhanko").addHandler(logging.NullHandler())


class AlteredError(HeadwaterError):
    """A file is not, byte for byte, one that was signed."""


def new_key(workspace: str) -> bytes:
    """A private key and its self-signed certificate, as PEM."""
    # RSA, because anyone can turn an ECDSA signature into a second valid one.
    key = rsa.generate_private_key(public_exponent=65537, key_size=3072)
    words = f"Headwater workspace {workspace}".encode(errors="replace")[:_LONGEST_NAME_BYTES]
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, words.decode(errors="ignore"))])
    now = datetime.now(UTC)
    signing_only = x509.KeyUsage(True, True, False, False, False, False, False, False, False)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=100 * 365))
        .add_extension(signing_only, critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(pem)


def certificate_of(key: bytes) -> x509.Certificate:
    try:
        return x509.load_pem_x509_certificate(key)
    except ValueError as error:
        raise _damaged_key() from error


def signer_of(certificate: x509.Certificate) -> Signer:
    names = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return Signer(
        name=str(names[0].value) if names else certificate.subject.rfc4514_string(),
        fingerprint=sha256(certificate.public_bytes(serialization.Encoding.DER)),
    )


def public_pem(key: bytes) -> str:
    return certificate_of(key).public_bytes(serialization.Encoding.PEM).decode()


def sign(pdf: bytes, attachments: Mapping[str, bytes], key: bytes) -> bytes:
    """The PDF with its attachments, signed, as one revision."""
    writer = copy_into_new_writer(PdfFileReader(io.BytesIO(pdf)))
    for name, content in sorted(attachments.items()):
        data = embed.EmbeddedFileObject.from_file_data(
            writer, content, mime_type="application/json"
        )
        embed.embed_file(writer, embed.FileSpec(name, name, embedded_data=data))
    (certificate,) = load_certs_from_pemder_data(public_pem(key).encode())
    try:
        private = load_private_key_from_pemder_data(key, None)
    except ValueError as error:
        raise _damaged_key() from error
    metadata = signers.PdfSignatureMetadata(
        "Headwater", md_algorithm=_DIGEST, subfilter=fields.SigSeedSubFilter.PADES
    )
    others = SimpleCertificateStore()  # type: ignore[no-untyped-call]
    signer, signed = signers.SimpleSigner(certificate, private, others), io.BytesIO()
    # pyHanko starts an event loop, which a notebook's own thread would refuse.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(signers.sign_pdf, writer, metadata, signer, output=signed).result()
    return signed.getvalue()


def open_signed(pdf: bytes) -> tuple[Signer, dict[str, bytes]]:
    """Who signed an intact PDF, and its attachments."""
    if not pdf.startswith(b"%PDF-"):
        raise AlteredError("It is not a PDF.")
    try:
        reader = PdfFileReader(io.BytesIO(pdf))
        if not reader.embedded_signatures:
            raise AlteredError("It has no signature: it never had one, or that was removed.")
        signature = reader.embedded_signatures[0]
        _require_intact(pdf, signature)
        signer = signer_of(x509.load_der_x509_certificate(signature.signer_cert.dump()))
        return signer, _attachments(reader)
    except AlteredError:
        raise
    # A damaged file can trip the parsers in any way at all.
    except Exception as error:
        raise AlteredError("It is damaged or cut short: its signature cannot be read.") from error


def _require_intact(pdf: bytes, signature: EmbeddedPdfSignature) -> None:
    start, gap, resume, rest = signature.byte_range
    if start != 0 or resume + rest != len(pdf):
        raise AlteredError("Something was added to it or taken from it after it was signed.")
    digest = hashlib.new(_DIGEST, pdf[:gap] + pdf[resume:]).digest()
    if not all(
        validate_sig_integrity(signature.signer_info, signature.signer_cert, "data", digest)
    ):
        raise AlteredError("It was changed after it was signed.")
    # No signature covers the gap that holds it, so that must be exactly what signing writes.
    written = _envelope(signature).hex().upper().ljust(resume - gap - 2, "0")
    if pdf[gap:resume] != f"<{written}>".encode():
        raise AlteredError("Its signature was changed, or is not one that Headwater makes.")


def _envelope(signature: EmbeddedPdfSignature) -> bytes:
    """The signature's container, put together again from only its signed parts."""
    info = signature.signer_info
    signer = signers.ExternalSigner(signature.signer_cert, None, info["signature"].native)
    attributes = cms.CMSAttributes.load(info["signed_attrs"].untag().dump())
    with ThreadPoolExecutor(1) as thread:
        rebuilding = signer.async_sign_prescribed_attributes(_DIGEST, attributes)
        return bytes(thread.submit(asyncio.run, rebuilding).result().dump())


def _attachments(reader: PdfFileReader) -> dict[str, bytes]:
    if "/Names" not in reader.root:
        return {}
    entries = [entry.get_object() for entry in reader.root["/Names"]["/EmbeddedFiles"]["/Names"]]
    pairs = zip(entries[::2], entries[1::2], strict=True)
    return {str(name): spec["/EF"]["/F"].data for name, spec in pairs}


def _damaged_key() -> DamagedError:
    return DamagedError(
        f"The workspace's {KEY_FILE} is damaged. Restore it from a backup, or delete it to sign "
        "with a new key from now on."
    )
