"""Records of web archives to test with."""

import io

from warcio.warcwriter import WARCWriter


def record(kind, url, block, date="2020-05-01T10:00:00Z"):
    file = io.BytesIO()
    writer = WARCWriter(file, gzip=False)
    headers = {"WARC-Date": date}
    writer.write_record(writer.create_warc_record(url, kind, io.BytesIO(block), len(block), warc_headers_dict=headers))
    return file.getvalue()


def response(url, body, date="2020-05-01T10:00:00Z", status="200 OK", headers="Content-Type: text/html"):
    body = body.encode() if isinstance(body, str) else body
    return record("response", url, f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body, date)
