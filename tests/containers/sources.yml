# The tests' docker-compose.override.yml: generated sources, and a webhook that prints what it is sent.
services:
  api-server:
    environment:
      AIRFLOW__EXECUTION_API__JWT_EXPIRATION_TIME: ${TOKEN_SECONDS:-600}

  demo:
    image: FETCH
    entrypoint: python -m quayline.demo --host demo --port 8000
    networks: [steps]

  webhook:
    image: FETCH
    stop_signal: SIGKILL
    entrypoint:
      - python
      - -c
      - |
        from http.server import BaseHTTPRequestHandler, HTTPServer
        class Webhook(BaseHTTPRequestHandler):
            def do_POST(self):
                print(self.rfile.read(int(self.headers["Content-Length"])).decode(), flush=True)
                self.send_response_only(200)
                self.end_headers()
        HTTPServer(("", 8000), Webhook).serve_forever()
