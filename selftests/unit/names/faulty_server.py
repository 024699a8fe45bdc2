# SPDX-License-Identifier: GPL-2.0
"""faulty_server.py STATUS|silent: prints its URL on loopback, and serves nothing of use."""
import http.server
import sys
import time


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if sys.argv[1] == "silent":
            time.sleep(60)
        else:
            self.send_error(int(sys.argv[1]))

    def log_message(self, *_):
        pass


server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
