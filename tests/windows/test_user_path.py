"""From adding a registry to removing a package, as Jürgen 测试."""

import re
import subprocess

from tests.support.nginx import Nginx
from tests.support.paths import WINDOWS_BUILD
from tests.support.wine import tell
from tests.windows.native_package import release_native


def test_add_install_import_upgrade_while_loaded_and_remove(new_user, publisher, nginx):
    release_native(publisher, 1)
    authority = new_user.folder / "Zertifikat für 测试.pem"
    authority.write_bytes(nginx.certificate.read_bytes())
    new_user.variables["SSL_CERT_FILE"] = authority
    new_user.trust(publisher, url=f"{nginx.https}/kernels")
    assert (new_user.machine.home / "AppData/Roaming/qpkg/registries.json").is_file()

    said = new_user.qpkg("install", "native").stderr
    assert "x86_64 windows, cp311" in said and "(.venv)" in said
    assert " + native 1.0 (windows-x86_64-cpu)" in said
    running = new_user.keep_running("import native")
    assert "Jürgen 测试" in tell(running, "print(native.__file__)")

    release_native(publisher, 2)
    assert "warning" not in new_user.qpkg("upgrade").stderr
    assert new_user.evaluate("import native; print(native.number())") == "2"
    assert tell(running, "print(native.number())") == "1"
    new_user.qpkg("doctor")

    assert "warning" not in new_user.qpkg("remove", "native").stderr
    assert tell(running, "print(native.number())") == "1"
    running.communicate()
    assert set(new_user.site.iterdir()) == {new_user.store, new_user.view}
    assert "No module named" in new_user.run(new_user.python, "-c", "import native", code=1).stderr


def test_https_refuses_another_authority_and_never_falls_to_http(
    bare_user, publisher, nginx, tmp_path
):
    other = Nginx(tmp_path / "other", publisher.registry)
    other.stop()
    add = ("registry", "add", "main", "--fingerprint", publisher.fingerprint)
    said = bare_user.refused(5, *add, f"{nginx.https}/kernels", SSL_CERT_FILE=other.certificate)
    assert "schannel" in said and "SSL_CERT_FILE" in said
    assert nginx.requests() == []
    said = bare_user.refused(5, *add, f"{nginx.https}/downgrade", SSL_CERT_FILE=nginx.certificate)
    assert "which is not HTTPS" in said
    assert nginx.requests() == ["/downgrade/metadata/1.root.json"]


def test_the_program_imports_only_windows_own_libraries():
    command = ["objdump", "--private-headers", WINDOWS_BUILD / "bin/qpkg.exe"]
    headers = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    imported = {name.lower() for name in re.findall(r"DLL Name: (\S+)\.dll", headers)}
    own = "advapi32 bcrypt crypt32 iphlpapi kernel32 secur32 winhttp shell32 user32 ws2_32"
    assert {"kernel32", "crypt32"} <= imported
    assert {name for name in imported if not name.startswith("api-ms-win-")} <= set(own.split())
