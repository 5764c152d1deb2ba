"""A camera on loopback: `stream_server.py http|rtsp PORT FILE`. It prints its port once it listens.

FILE is a JPEG for http, which is sent as MJPEG, and an MPEG-4 elementary stream for rtsp, which is sent over TCP.
"""

import itertools
import socketserver
import struct
import sys
import time
from pathlib import Path

PERIOD = 0.04
SDP = "v=0\r\ns=test\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 MP4V-ES/90000\r\na=control:video\r\n"
protocol, port, data = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]).read_bytes()


class Camera(socketserver.StreamRequestHandler):
    def request_lines(self):
        return list(itertools.takewhile(bool, (line.decode().strip() for line in self.rfile)))

    def handle(self):
        for packet in self.http() if protocol == "http" else self.rtsp():
            self.wfile.write(packet)

    def http(self):
        self.request_lines()
        yield b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n"
        while True:
            yield b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(data), data)
            time.sleep(PERIOD)

    def rtsp(self):
        method = ""
        while method != "PLAY":
            first, *headers = self.request_lines()
            method = first.split()[0]
            echoed = [line for line in headers if line.startswith(("CSeq", "Transport"))]
            body = SDP if method == "DESCRIBE" else ""
            yield "\r\n".join(
                ["RTSP/1.0 200 OK", *echoed, "Session: 1", f"Content-Length: {len(body)}", "", body]
            ).encode()
        numbers = itertools.count()
        for frame in itertools.count():
            for start in range(0, len(data), 1400):
                last = start + 1400 >= len(data)
                packet = struct.pack(">BBHII", 0x80, 96 | last << 7, next(numbers) % 2**16, 3600 * frame, 1)
                packet += data[start : start + 1400]
                yield b"$\0" + struct.pack(">H", len(packet)) + packet
            time.sleep(PERIOD)


socketserver.ThreadingTCPServer.allow_reuse_address = True
with socketserver.ThreadingTCPServer(("127.0.0.1", port), Camera) as server:
    print(server.server_address[1], flush=True)
    server.serve_forever()
