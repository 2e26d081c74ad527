"""Talking to a real server, well and badly."""

import json
import socket
from urllib.parse import urlsplit

import requests
from prometheus_client.parser import text_string_to_metric_families

METRICS_TOKEN = "only-for-these-tests"


def rest(server, client, method, path, **body):
    return requests.request(method, f"{server.url}/api/v1{path}", json=body or None, headers=client.headers, timeout=60)


def tool(server, client, name, **arguments):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    return requests.post(f"{server.url}/api/mcp", json=message, headers=client.headers, timeout=60)


def reply_of(response):
    return json.loads(response.json()["result"]["content"][0]["text"])


def page(server, person, path, **headers):
    return requests.get(
        server.url + path, cookies=person.cookies(server.url), headers=headers, allow_redirects=False, timeout=60
    )


def metric(server, name, **labels):
    scraped = requests.get(f"{server.url}/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}, timeout=60)
    samples = [sample for family in text_string_to_metric_families(scraped.text) for sample in family.samples]
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def connection(server, data=""):
    """A bare socket that has sent this much."""
    address = urlsplit(server.url)
    client = socket.create_connection((address.hostname, address.port), timeout=60)
    client.sendall(data.encode())
    return client


def head(line, host="localhost", **headers):
    fields = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"{line} HTTP/1.1\r\nHost: {host}\r\n{fields}\r\n"


def waiter(server, agent):
    body = '{"waitSeconds": 50}'
    message = f'{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"start_task","arguments":{body}}}}}'
    return connection(server, head("POST /api/mcp", Content_Length=len(message), **agent.headers) + message)


def stream(server, person):
    ((name, value),) = person.cookies(server.url).items()
    return connection(server, head("GET /live", urlsplit(server.url).netloc, Cookie=f"{name}={value}"))
