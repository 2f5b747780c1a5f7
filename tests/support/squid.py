"""A real squid on loopback, with a port for each set of login schemes, and a Kerberos realm for it.

It passes requests to loopback alone. Samba checks its NTLM logins.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.files import write
from tests.support.paths import OLD_CURL
from tests.support.servers import await_true, free_ports, is_listening

PROXY_USER, PROXY_PASSWORD = "me", "pr0xy"
# `open` wants no login.
OFFERS = ("basic", "digest", "ntlm", "negotiate", "negotiate,ntlm,basic", "open")
SQUID = """
visible_hostname localhost
pid_filename none
cache_log {folder}/cache.log
logformat plain %rm %ru %>Hs
access_log stdio:{folder}/access.log plain
cache deny all
netdb_filename none
pinger_enable off
dns_nameservers 127.0.0.1
udp_incoming_address 127.0.0.1
shutdown_lifetime 0 seconds
auth_param negotiate program /usr/lib/squid/negotiate_kerberos_auth -r -t none \
    -k {folder}/squid.keytab -s GSS_C_NO_NAME
auth_param ntlm program /usr/bin/ntlm_auth --helper-protocol=squid-2.5-ntlmssp \
    --configfile=/dev/null --password={password}
auth_param digest program /usr/lib/squid/digest_file_auth {folder}/digest
auth_param digest realm Office, Second floor
auth_param basic program /usr/lib/squid/basic_ncsa_auth {folder}/basic
{ports}
acl loopback dst -n 127.0.0.0/8
acl by_name dstdomain -n localhost
acl logged_in proxy_auth REQUIRED
http_access deny !by_name !loopback
http_access allow open
http_access allow logged_in
"""
KERBEROS = """
[libdefaults]
default_realm = QPKG.TEST
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
[realms]
QPKG.TEST = {{
    kdc = 127.0.0.1:{port}
    kdc_listen = 127.0.0.1:{port}
    kdc_tcp_listen = 127.0.0.1:{port}
    database_name = {folder}/principals
    key_stash_file = {folder}/stash
}}
"""


class Squid:
    def __init__(self):
        # Started by root, squid becomes another user, who cannot enter pytest's folders.
        self.folder = folder = Path(tempfile.mkdtemp(prefix="qpkg-squid-"))
        folder.chmod(0o777)
        self.kdc_port, *ports = free_ports(len(OFFERS) + 1)
        self.ports = dict(zip(OFFERS, ports))
        self.kerberos = {name: folder / "krb5.conf" for name in ("KRB5_CONFIG", "KRB5_KDC_PROFILE")}
        self._make_realm()
        command = ["openssl", "passwd", "-apr1", PROXY_PASSWORD]
        write(folder / "basic", f"{PROXY_USER}:".encode() + subprocess.check_output(command))
        write(folder / "digest", f"{PROXY_USER}:{PROXY_PASSWORD}\n")
        settings = SQUID.format(folder=folder, ports=self._port_lines(), password=PROXY_PASSWORD)
        write(folder / "squid.conf", settings)
        for path in folder.iterdir():
            path.chmod(0o644)
        program = shutil.which("squid") or "/usr/sbin/squid"
        self.process = subprocess.Popen(
            [program, "-N", "-n", f"qpkg{ports[0]}", "-f", folder / "squid.conf"],
            env={**os.environ, **self.kerberos},
        )
        await_true(lambda: all(map(is_listening, ports)), self.process)
        self.lines_read = 0

    def _port_lines(self):
        lines = []
        for offer, port in self.ports.items():
            name = offer.replace(",", "_")
            lines += [f"http_port 127.0.0.1:{port}", f"acl {name} localport {port}"]
            lines += [] if offer == "open" else [f"auth_schemes {offer} {name}"]
        return "\n".join(lines)

    def _run_kerberos(self, program, *arguments, **variables):
        command = [OLD_CURL / program, *arguments]
        subprocess.run(command, env={**self.kerberos, **variables}, check=True, capture_output=True)

    def _make_realm(self):
        write(self.folder / "krb5.conf", KERBEROS.format(folder=self.folder, port=self.kdc_port))
        self._run_kerberos("sbin/kdb5_util", "create", "-s", "-P", "made-up")
        for name, table in (("HTTP/localhost", "squid"), (PROXY_USER, "user")):
            self._run_kerberos("sbin/kadmin.local", "addprinc", "-randkey", name)
            keytab = self.folder / f"{table}.keytab"
            self._run_kerberos("sbin/kadmin.local", "ktadd", "-k", keytab, name)

    def without_ticket(self):
        """The variables of a user of the realm who has not run kinit."""
        return {**self.kerberos, "KRB5CCNAME": self.folder / "absent"}

    def with_ticket(self):
        """The same for one who has, and who holds a ticket for the proxy."""
        cache = {"KRB5CCNAME": self.folder / "tickets"}
        kdc = subprocess.Popen(
            [OLD_CURL / "sbin/krb5kdc", "-n"], env=self.kerberos, stderr=subprocess.DEVNULL
        )
        try:
            await_true(lambda: is_listening(self.kdc_port), kdc)
            keytab = self.folder / "user.keytab"
            self._run_kerberos("bin/kinit", "-k", "-t", keytab, PROXY_USER, **cache)
            self._run_kerberos("bin/kvno", "HTTP/localhost", **cache)
        finally:
            kdc.kill()
            kdc.wait()
        return {**self.kerberos, **cache}

    def variables(self, offer, login=f"{PROXY_USER}:{PROXY_PASSWORD}"):
        url = f"http://{login}{'@' if login else ''}localhost:{self.ports[offer]}"
        return {"http_proxy": url, "https_proxy": url}

    def log(self):
        """Method, target and status of each request since the last call."""
        # A tunnel is logged when it closes. squid sees to that before it answers this request.
        mark = f"http://127.0.0.1:1/{self.lines_read}"
        proxy = f"http://127.0.0.1:{self.ports['open']}"
        subprocess.run(["curl", "-s", "-o", os.devnull, "-x", proxy, mark], env={}, check=True)
        log = self.folder / "access.log"
        await_true(lambda: f"{mark} " in log.read_text(), self.process)
        lines = log.read_text().splitlines()
        new, self.lines_read = lines[self.lines_read :], len(lines)
        return [line.split() for line in new if mark not in line and "error:" not in line]

    def passed(self):
        """The methods of those that it has passed on."""
        return {method for method, _, status in self.log() if status != "407"}

    def stop(self):
        self.process.terminate()
        self.process.wait()
        shutil.rmtree(self.folder)
