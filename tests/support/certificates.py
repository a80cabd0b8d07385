"""A certificate in the lab's Barbican, as an operator would have stored it."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from tests.support.project import Project


def store_certificate(project: Project, name: str = "certificate") -> str:
    """Store a self-signed PKCS#12 bundle as the secret `name`, and return the URL that a listener takes."""
    key, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string("CN=www.example.com")
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now, now + timedelta(days=30))
    certificate = builder.sign(key, hashes.SHA256())
    bundle = pkcs12.serialize_key_and_certificates(None, key, certificate, None, serialization.NoEncryption())
    secret = project.cloud.key_manager.create_secret(
        name=name,
        payload=b64encode(bundle).decode(),
        payload_content_type="application/octet-stream",
        payload_content_encoding="base64",
    )
    return str(secret.secret_ref)
