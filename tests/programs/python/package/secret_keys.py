"""Keeps arrays under keys that must be masked, and under keys that must not."""

import random
import string
import types

import culeak
from simarray import Array

TOKEN = "hf_" + "QzXvKpLmWnRtYbGhJdFsAcEuIoMqZxVwTy"
SECRETS = [
    TOKEN,
    "sunshine",
    "test123",
    4321,
    "hf_abc123",
    "sk-proj-abcdefgh12345678",
    "postgres://user:password@host",
    "redis://:letmein@cache:6379",
    "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.",
    "AKIAIOSFODNN7EXAMPLE",
    "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
    "Bearer opensesame",
    "host=db password=letmein",
    "d41d8cd98f00b204e9800998ecf8427e",
    "123e4567-e89b-12d3-a456-426614174000",
    7_204_518_093_376_142_985,
    *("".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=24)) for seed in range(20)),
]
ORDINARY = [
    "exp_avg_sq",
    "model.layers.0.mlp.weight",
    "max_tokens",
    "token_type_ids",
    "cuda:0",
    "val/recall_10",
    4096,
]


def leak_of(keep):
    try:
        with culeak.no_leaks():
            keep()
    except culeak.LeakError as error:
        return error.leaks[0]


def holder_under(key):
    global cache
    cache = {}
    return leak_of(lambda: cache.update({key: Array()})).holder


for key in SECRETS:
    assert holder_under(key) == "cache[…]", key
for key in ORDINARY:
    assert holder_under(key) == f"cache[{key!r}]", key

users = types.SimpleNamespace()
assert leak_of(lambda: setattr(users, TOKEN, Array())).holder == "users.***"
assert leak_of(lambda: globals().update({TOKEN: Array()})).holder == "***"
leak = leak_of(lambda: cache.update({"sk-abc123DEF456": {"logits": Array()}}))
assert 'cache.update({"***": {"logits": Array()}})' in str(leak) and "abc123" not in str(leak), leak

sessions = {TOKEN: [Array(1 << 20) for _ in range(100)]}
