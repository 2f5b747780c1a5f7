"""A real nginx on loopback, for HTTP and for HTTPS under a certificate authority of its own.

/kernels/ is served by registry/nginx.conf. 127.0.0.2 stands for another host.
"""

import shutil
import socket
import subprocess

from tests.support.paths import PROJECT
from tests.support.servers import await_true, free_ports

TOKEN = "t0ken-of-the-lab"
LOGIN = "reader:pa55word"
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    log_format plain '$request_uri $status $body_bytes_sent $server_addr $http_authorization';
    access_log access.log plain;
    log_not_found off;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{http};
        listen 127.0.0.2:{http};
        listen 127.0.0.1:{https} ssl;
        listen 127.0.0.2:{https} ssl;
        ssl_certificate server.pem;
        ssl_certificate_key server.key;
        include registry.conf;
        location /downgrade/ {{ rewrite ^/downgrade/(.*) http://127.0.0.1:{http}/kernels/$1; }}
        location /up-and-down/ {{
            rewrite ^/up-and-down/(.*) https://127.0.0.1:{https}/downgrade/$1;
        }}
        location /round/ {{ return 302 $request_uri; }}
        location /moved/ {{ rewrite ^/moved/(.*) /token/$1 redirect; }}
        location /token/ {{
            if ($http_authorization != "Bearer {token}") {{ return 401; }}
            alias {root}/;
        }}
        location /basic/ {{
            auth_basic kernels;
            auth_basic_user_file logins;
            alias {root}/;
        }}
        location /elsewhere/ {{
            rewrite ^/elsewhere/(.*) https://127.0.0.2:{https}/kernels/$1?key=sesame;
        }}
        location /listed/ {{ autoindex on; index none; sendfile on; alias {root}/; }}
        location /compressed/ {{ gzip_static always; alias {root}/; }}
        location /no-ranges/ {{ max_ranges 0; alias {root}/; }}
        location /login/ {{ return 200 '\\n<html><title>Hotel WiFi</title>Please log in</html>'; }}
        location /unlogged {{ access_log off; return 204; }}
        location /broken/ {{ return 503; }}
    }}
}}
"""


def make_certificates(folder, kind):
    key = f"-newkey {kind} -nodes -days 2"
    names = "-addext subjectAltName=IP:127.0.0.1,IP:127.0.0.2 -addext basicConstraints=CA:FALSE"
    for options in (
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        f"-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key {names}",
    ):
        command = ["openssl", "req", "-x509", *key.split(), *options.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)


class Nginx:
    def __init__(self, folder, root, keys="ec -pkeyopt ec_paramgen_curve:P-256"):
        folder.mkdir()
        self.folder = folder
        self.certificate = folder / "ca.pem"
        make_certificates(folder, keys)
        http, https = free_ports(2)
        self.port = http
        self.http, self.https = f"http://127.0.0.1:{http}", f"https://127.0.0.1:{https}"
        shipped = (PROJECT / "registry/nginx.conf").read_text()
        (folder / "registry.conf").write_text(shipped.replace("/srv/qpkg/", f"{root}/"))
        (folder / "logins").write_text(LOGIN.replace(":", ":{PLAIN}"))
        (folder / "nginx.conf").write_text(
            CONFIGURATION.format(http=http, https=https, root=root, token=TOKEN)
        )
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        self.process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        await_true((folder / "nginx.pid").exists, self.process)

    def log(self):
        """Path, status, bytes, server and credentials of each request since the last call."""
        # nginx logs a request after it has answered, but before its one process takes the next.
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"GET /unlogged HTTP/1.0\r\n\r\n")
            connection.recv(1)
        log = self.folder / "access.log"
        lines = log.read_text().splitlines()
        log.write_text("")
        return [line.split(maxsplit=4) for line in lines]

    def requests(self):
        return [line[0] for line in self.log()]

    def stop(self):
        self.process.terminate()
        self.process.wait()
