"""A coroutine's own list keeps arrays while others run. When it ends, they are left in a cycle."""

import asyncio
import time
from types import SimpleNamespace

from searches import is_recorded
from simarray import LARGE, Array


async def respond(future):
    time.sleep(0.005)  # noqa: ASYNC251
    await future


async def serve():
    replies = []
    session = SimpleNamespace(replies=replies)
    session.itself = session
    for _ in range(100):
        array = Array(LARGE)  # @made
        replies.append(array)  # @kept
    while not is_recorded("replies"):
        future = asyncio.get_running_loop().create_future()
        asyncio.get_running_loop().call_soon(future.set_result, None)
        await asyncio.create_task(respond(future))


asyncio.run(serve())
