"""Writes TUF metadata that qpkg never would, with python-tuf."""

import base64
import hashlib
import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from securesystemslib.signer import CryptoSigner, SSlibKey
from tuf.api.metadata import Metadata, MetaFile, TargetFile

from tests.support.archives import digest_of
from tests.support.files import write


def signer_of(path):
    """The signer for an unencrypted minisign key, under the id that TUF gives its public key."""
    seed = base64.b64decode(path.read_text().splitlines()[1])[62:94]
    private = Ed25519PrivateKey.from_private_bytes(seed)
    public = SSlibKey.from_crypto(private.public_key())
    canonical = json.dumps(public.to_dict(), sort_keys=True, separators=(",", ":"))
    public.keyid = hashlib.sha256(canonical.encode()).hexdigest()
    return CryptoSigner(private, public)


class ForgedRegistry:
    """Edits a registry. `root`, `timestamp`, `snapshot` and `targets` are its newest metadata."""

    def __init__(self, publisher):
        self.registry = publisher.registry
        self.online = [signer_of(publisher.key)]
        self.offline = [signer_of(publisher.root_key)]
        self.timestamp = Metadata.from_file(self.registry / "metadata/timestamp.json")
        for role in ("root", "snapshot", "targets"):
            newest = max(self.registry.glob(f"metadata/*.{role}.json"), key=self.version_of)
            setattr(self, role, Metadata.from_file(newest))

    @staticmethod
    def version_of(path):
        return int(path.name.split(".")[0])

    def save(self, role, signers, version=None):
        metadata = getattr(self, role)
        metadata.signed.version = version or metadata.signed.version + 1
        metadata.signatures.clear()
        for signer in signers:
            metadata.sign(signer, append=True)
        name = "timestamp" if role == "timestamp" else f"{metadata.signed.version}.{role}"
        data = metadata.to_bytes()
        write(self.registry / f"metadata/{name}.json", data)
        return MetaFile.from_data(metadata.signed.version, data, ["sha256"])

    def commit(self, version=None, **signers):
        """Signs the three online roles, by default with the publisher's key."""
        listed = self.save("targets", signers.get("targets", self.online), version)
        self.snapshot.signed.meta["targets.json"] = listed
        listed = self.save("snapshot", signers.get("snapshot", self.online), version)
        self.timestamp.signed.snapshot_meta = listed
        self.save("timestamp", signers.get("timestamp", self.online), version)

    def replace_keys(self, roles, signers, threshold=1):
        root = self.root.signed
        for role in roles:
            root.roles[role].keyids = []
            root.roles[role].threshold = threshold
            for signer in signers:
                root.add_key(signer.public_key, role)

    def index(self, name):
        target = self.targets.signed.targets[f"packages/{name}.json"]
        return json.loads((self.registry / "targets" / target.get_prefixed_paths()[0]).read_text())

    def put_index(self, name, index):
        self.put_target(f"packages/{name}.json", index)

    def put_archive(self, archive, **terms):
        """Lists a small archive from `archive_with`, with none of the checks of `publish`."""
        data = archive.read_bytes()
        digest = digest_of(data)
        write(self.registry / f"archives/{digest}.qpkg", data)
        seal = {"size": len(data), "digest": digest, "chunk_size": len(data), "chunks": [digest]}
        entry = {"version": "1", "build": "any", **seal, **terms}
        self.put_index("odd", {"format": 1, "name": "odd", "builds": [entry]})

    def put_target(self, path, document):
        data = json.dumps(document).encode()
        target = TargetFile.from_data(path, data, ["sha256"])
        write(self.registry / "targets" / target.get_prefixed_paths()[0], data)
        self.targets.signed.targets[target.path] = target
        self.commit()
