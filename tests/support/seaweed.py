"""SeaweedFS on loopback, as S3. It checks signatures and policies."""

import json
import re
import subprocess

from tests.support.paths import CACHE, PROJECT
from tests.support.servers import await_true, free_ports

KEY, SECRET = "administrator", "secret/of+the-administrator"
OPTIONS = """
    server -ip=127.0.0.1 -ip.bind=127.0.0.1 -dir=. -s3 -s3.config=s3.json -s3.port.iceberg=0
    -s3.iam.readOnly=false -s3.localSocket=s3.sock -filer.localSocket=filer.sock
    -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=256 -volume.max=100
"""


def shipped_policy(name, bucket, prefix):
    text = (PROJECT / f"registry/bucket-{name}.json").read_text()
    return text.replace("BUCKET", bucket).replace("PREFIX", prefix)


class Seaweed:
    """Has the bucket `kernels`. `variables` allow all, and `writer` the shipped policy."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        administrator = {
            "name": KEY,
            "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [administrator]}))
        parts = [
            f"{part}.port{kind}"
            for part in ("s3", "master", "volume", "filer")
            for kind in ("", ".grpc")
        ]
        ports = dict(zip(parts, free_ports(len(parts))))
        options = [*OPTIONS.split(), *(f"-{part}={port}" for part, port in ports.items())]
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [CACHE / "servers/bin/weed", *options], cwd=folder, stdout=log, stderr=log
            )
        self.url = f"http://127.0.0.1:{ports['s3.port']}"
        self.variables = self._variables_for(KEY, SECRET)
        try:
            await_true(lambda: self.put("kernels"), self.process)
            await_true(lambda: self.put("kernels/ready", "yes"), self.process)
            self.writer = self.add_writer("site")
        except BaseException:
            self.stop()
            raise

    def _variables_for(self, key, secret):
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
        }

    def _ask(self, service, path, *options):
        signing = ["--aws-sigv4", f"aws:amz:us-east-1:{service}", "--user", f"{KEY}:{SECRET}"]
        command = ["curl", "-sf", "--noproxy", "*", *signing, *options, f"{self.url}/{path}"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def _iam(self, action, **fields):
        options = [w for pair in fields.items() for w in ("--data-urlencode", "=".join(pair))]
        reply = self._ask("iam", "", "--data", f"Action={action}", *options)
        reply.check_returncode()
        return dict(re.findall(r"<(\w+)>([^<]+)</", reply.stdout))

    def _add_user(self, name, policy):
        """Gives the variables of a user who may do only what the policy allows."""
        self._iam("CreateUser", UserName=name)
        made = self._iam("CreatePolicy", PolicyName=name, PolicyDocument=policy)
        self._iam("AttachUserPolicy", UserName=name, PolicyArn=made["Arn"])
        key = self._iam("CreateAccessKey", UserName=name)
        return self._variables_for(key["AccessKeyId"], key["SecretAccessKey"])

    def add_writer(self, prefix):
        """SeaweedFS has names of its own for the steps that S3 counts as PutObject."""
        steps = ["PutObject", "CreateMultipartUpload", "UploadPart", "CompleteMultipartUpload"]
        actions = ", ".join(f'"s3:{step}"' for step in steps)
        policy = shipped_policy("writer", "kernels", prefix).replace('"s3:PutObject"', actions)
        return self._add_user(f"writer-{prefix}", policy)

    def put(self, path, body="", *options):
        headers = ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-H", "Content-Type: text/plain"]
        return (
            self._ask("s3", path, "-X", "PUT", *headers, *options, "--data-binary", body).returncode
            == 0
        )

    def get(self, path, *options):
        return self._ask(
            "s3", path, "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", *options
        ).stdout

    def stop(self):
        self.process.kill()
        self.process.wait()
        for volume in self.folder.glob("*.dat"):
            volume.unlink()
