"""Exercises the ittapi Python binding."""
import asyncio
import threading
import ittapi


@ittapi.task
def work():
    return sum(range(1000))


def worker():
    ittapi.thread_set_name("worker")
    for _ in range(10):
        work()


async def request(name):
    with ittapi.overlapped_task(name):
        await asyncio.sleep(0.01)


async def serve():
    await asyncio.gather(request("a"), request("b"))


t = threading.Thread(target=worker)
t.start()
t.join()
with ittapi.task("outer", domain="app"), ittapi.event("größe"):
    work()
asyncio.run(serve())
with ittapi.pt_region("hot"):
    work()
with ittapi.paused_region():
    work()
