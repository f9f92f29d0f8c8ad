#!/bin/bash
# MongoDB: a thread per connection; each of 64 connections upserts its counter and reads it back.
# MONGOD is the path of the server, if it is not on PATH.
. "$(dirname "$0")/common.sh"
mongod=${MONGOD:-mongod}
require_programs "$mongod" ss $PYTHON
cat >client.py <<'PY'
"""A minimal OP_MSG client with one outstanding request per connection."""
import selectors
import socket
import struct
import sys
import time

CONNECTION_COUNT, OP_MSG = 64, 2013
NUMBER_FORMATS = {0x01: "<d", 0x08: "<?", 0x10: "<i", 0x12: "<q"}
port, update_count = map(int, sys.argv[1:])


def encode_value(value):
    """Return the BSON type code and the encoding of value."""
    if isinstance(value, bool):
        return b"\x08", bytes([value])
    if isinstance(value, int):
        return b"\x10", struct.pack("<i", value)
    if isinstance(value, str):
        return b"\x02", struct.pack("<i", len(value) + 1) + value.encode() + b"\0"
    if isinstance(value, list):
        return b"\x04", encode_document({str(index): item for index, item in enumerate(value)})
    return b"\x03", encode_document(value)


def encode_document(document):
    body = b""
    for name, value in document.items():
        type_code, data = encode_value(value)
        body += type_code + name.encode() + b"\0" + data
    return struct.pack("<i", len(body) + 5) + body + b"\0"


def decode_document(data):
    document, offset = {}, 4
    while type_code := data[offset]:
        value_offset = data.index(0, offset + 1) + 1
        name = data[offset + 1:value_offset - 1].decode()
        if type_code in NUMBER_FORMATS:
            size = struct.calcsize(NUMBER_FORMATS[type_code])
            value, = struct.unpack_from(NUMBER_FORMATS[type_code], data, value_offset)
        elif type_code == 0x02:
            size = struct.unpack_from("<i", data, value_offset)[0] + 4
            value = data[value_offset + 4:value_offset + size - 1].decode()
        else:
            assert type_code in (0x03, 0x04), f"unsupported BSON type {type_code} in field {name}"
            size, = struct.unpack_from("<i", data, value_offset)
            value = decode_document(data[value_offset:value_offset + size])
            if type_code == 0x04:
                value = list(value.values())
        document[name], offset = value, value_offset + size
    return document


def encode_command(command):
    document = encode_document({**command, "$db": "test"})
    return struct.pack("<iiiiIB", 21 + len(document), 1, 0, OP_MSG, 0, 0) + document


def receive_reply(connection):
    size, = struct.unpack("<i", connection.recv(4, socket.MSG_WAITALL))
    reply = decode_document(connection.recv(size - 4, socket.MSG_WAITALL)[17:])
    assert reply["ok"] == 1 and "writeErrors" not in reply, f"the command failed: {reply}"
    return reply


def generate_requests(counter_id):
    """Yield each request for counter_id and check the reply that the caller sends back."""
    query = {"_id": counter_id}
    update = encode_command({"update": "counters", "updates": [{"q": query, "u": {"$inc": {"value": 1}}, "upsert": True}]})
    find = encode_command({"find": "counters", "filter": query})
    for expected_value in range(1, update_count + 1):
        reply = yield update
        assert reply["n"] == 1, f"the update of counter {counter_id} matched {reply['n']} documents, expected 1"
        documents = (yield find)["cursor"]["firstBatch"]
        assert documents == [{**query, "value": expected_value}], f"got {documents}, expected value {expected_value}"


connections = [socket.create_connection(("127.0.0.1", port)) for _ in range(CONNECTION_COUNT)]
connections[0].sendall(encode_command({"create": "counters"}))
receive_reply(connections[0])
selector = selectors.DefaultSelector()
latencies, send_times, start_time = [], {}, time.monotonic()
for counter_id, connection in enumerate(connections):
    requests = generate_requests(counter_id)
    selector.register(connection, selectors.EVENT_READ, requests)
    send_times[connection] = time.monotonic()
    connection.sendall(next(requests))
while selector.get_map():
    for key, _ in selector.select():
        now = time.monotonic()
        latencies.append(now - send_times[key.fileobj])
        send_times[key.fileobj] = now
        try:
            key.fileobj.sendall(key.data.send(receive_reply(key.fileobj)))
        except StopIteration:
            selector.unregister(key.fileobj)
rate = len(latencies) / (time.monotonic() - start_time)
print(len(latencies), round(rate), round(sorted(latencies)[len(latencies) * 99 // 100] * 1e6))
PY
update_count=$(scale_count 160)
port=$(find_free_port)
mkdir db
start_tested_server "$mongod" --bind_ip 127.0.0.1 --port "$port" --nounixsocket --dbpath db --wiredTigerCacheSizeGB 0.25 \
    --setParameter diagnosticDataCollectionEnabled=false
wait_for_port "$port"
wait_until grep -qi 'waiting for connections' server.log
run_measured_load run_native $PYTHON client.py "$port" "$update_count" >result 2>client.log ||
    fail "the client exited with status $?"
stop_server
read -r OPERATION_COUNT rate P99_US <result
assert_equal "reply count" "$OPERATION_COUNT" $((64 * 2 * update_count))
report_metric "$rate" requests/s
