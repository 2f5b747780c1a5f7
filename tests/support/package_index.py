"""A Python package index on loopback, and the wheels and sdists that tests put in it."""

import base64
import hashlib
import http.server
import io
import tarfile
import threading
import zipfile
from urllib.parse import quote, unquote


def sha256_of(contents):
    return hashlib.sha256(contents).hexdigest()


def _record_line(path, text):
    contents = text if isinstance(text, bytes) else text.encode()
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode().rstrip("=")
    return f"{path},sha256={digest},{len(contents)}\n"


def wheel_of(name, version, files, requires=(), scripts=()):
    """Its file's name and contents."""
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    notes = {
        "METADATA": "\n".join(metadata + [f"Requires-Dist: {one}" for one in requires]),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "\n".join(["[console_scripts]", *scripts]),
    }
    files = {**files, **{f"{stem}.dist-info/{note}": text for note, text in notes.items()}}
    record = [_record_line(path, text) for path, text in files.items()]
    files[f"{stem}.dist-info/RECORD"] = "".join([*record, f"{stem}.dist-info/RECORD,,\n"])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return f"{stem}-py3-none-any.whl", packed.getvalue()


def sdist_of(name, version, files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for path, text in files.items():
            contents = text if isinstance(text, bytes) else text.encode()
            entry = tarfile.TarInfo(f"{name}-{version}/{path}")
            entry.size = len(contents)
            tar.addfile(entry, io.BytesIO(contents))
    return f"{name}-{version}.tar.gz", packed.getvalue()


class PackageIndex(http.server.ThreadingHTTPServer):
    """Every project's page lists every file. `requests` has each path, and the login sent."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}/simple"
        self.files, self.links, self.requests, self.login = {}, [], [], None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def add(self, name, contents, folder="../../files", has_digest=True, attributes=""):
        """Gives the file's digest."""
        fragment = f"#sha256={sha256_of(contents)}" * has_digest
        self.files[name] = contents
        self.links.append(f'<a {attributes} href="{folder}/{quote(name)}{fragment}">{name}</a><br>')
        return sha256_of(contents)

    def downloads(self):
        return [path[len("/files/") :] for path, _ in self.requests if path.startswith("/files/")]


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        index, path = self.server, unquote(self.path)
        sent = self.headers.get("Authorization")
        login = sent and base64.b64decode(sent.split()[1]).decode()
        index.requests.append((path, login))
        page = f"<!DOCTYPE html><html><body>{''.join(index.links)}</body></html>".encode()
        body = page if path.startswith("/simple/") else index.files.get(path[len("/files/") :])
        status = 401 if index.login not in (None, login) else 200 if body else 404
        body = body if status == 200 else b""
        self.send_response(status)
        self.send_header(
            "Content-Type", "text/html" if body is page else "application/octet-stream"
        )
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def use_only(user, index):
    """The user's settings name this index, and no other place."""
    for name in [name for name in user.variables if name.startswith(("PIP_", "UV_"))]:
        del user.variables[name]
    user.variables.update(PIP_CONFIG_FILE="/dev/null", PIP_INDEX_URL=index.url)
